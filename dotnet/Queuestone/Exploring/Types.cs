using System.Text.Json.Serialization;

namespace Queuestone;

/// <summary>What a search can do to a queue call or a step.</summary>
public enum Effect { LostReply, FailedCall, Duplicate, Reorder, PartialBatch, Crash, Shutdown, Overtake, Stall, FailedStep, LostResult }

public sealed record ExploreOptions
{
    /// <summary>In one run. The default is 2.</summary>
    public int? MaxFaults { get; init; }

    public int? MaxRuns { get; init; }

    /// <summary>Only these are tried. By default all.</summary>
    public IReadOnlyList<Effect>? Effects { get; init; }

    /// <summary>The real time that one run may take.</summary>
    public TimeSpan? Timeout { get; init; }

    /// <summary>From an <see cref="ExploreException"/>. The scenario then runs with just those faults.</summary>
    public string? Replay { get; init; }

    [JsonIgnore]
    public ServerOptions? Server { get; init; }
}

/// <summary>Exhausted is whether every set of up to MaxFaults faults was tried, and Reason says why not.</summary>
public sealed record Exploration(int Runs, bool Exhausted, string? Reason, Coverage Coverage, string Summary)
{
    public override string ToString() => Summary;
}

/// <summary>What a search tried, with the number of runs for each effect, and what was out of its sight.</summary>
public sealed record Coverage(IReadOnlyList<string> Calls, IReadOnlyList<string> Steps, IReadOnlyDictionary<Effect, int> Effects, IReadOnlyList<string> Unseen);

/// <summary>Call counts from 1 among the calls or steps of that name. For a step, Protocol, Operation and Queue are empty.</summary>
public sealed record PlannedFault(Effect Effect, string Protocol, string Operation, string Queue, int Call, string? Step, string? Worker);

/// <summary>Its message tells the story of the run. The scenario's own error is its inner exception.</summary>
public sealed class ExploreException(string message, string kind, IReadOnlyList<PlannedFault> faults, string replay, int runs, Exception? cause)
    : Exception(message, cause)
{
    /// <summary>Such as "fault", "no-fault", "hang" or "nothing-explored".</summary>
    public string Kind { get; } = kind;

    public IReadOnlyList<PlannedFault> Faults { get; } = faults;

    /// <summary>For <see cref="ExploreOptions.Replay"/>.</summary>
    public string Replay { get; } = replay;

    public int Runs { get; } = runs;
}
