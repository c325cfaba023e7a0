using System.Text.Json.Serialization;
using Queuestone.Http;

namespace Queuestone;

/// <summary>Message time. Signatures, tokens and sockets stay on real time.</summary>
public sealed class EmulatorClock
{
    private readonly Api api;

    internal EmulatorClock(Api sandbox) => api = sandbox.Under("/clock");

    public Task<ClockInfo> GetAsync(CancellationToken cancellationToken = default) => api.GetAsync<ClockInfo>("", cancellationToken);

    /// <summary>Ends once all that fell due has happened.</summary>
    public Task<ClockMove> AdvanceAsync(TimeSpan duration, CancellationToken cancellationToken = default) =>
        api.PostAsync<ClockMove>("/advance", cancellationToken, new { duration });

    /// <summary>Moves from event to event, and at each lets the workers react.</summary>
    public Task<EventCounts> RunAsync(TimeSpan duration, TimeSpan? patience = null, CancellationToken cancellationToken = default) =>
        api.PostAsync<EventCounts>("/run", cancellationToken, new { duration, patience });

    /// <summary>What will happen next, if anything. It moves nothing.</summary>
    public async Task<NextEvent?> NextAsync(CancellationToken cancellationToken = default) =>
        (await api.GetAsync<Upcoming>("/next", cancellationToken).ConfigureAwait(false)).Next;

    public Task<ClockMove> AdvanceToNextAsync(CancellationToken cancellationToken = default) =>
        api.PostAsync<ClockMove>("/next", cancellationToken);

    public Task<ClockInfo> FreezeAsync(CancellationToken cancellationToken = default) =>
        api.PostAsync<ClockInfo>("/freeze", cancellationToken);

    public Task<ClockInfo> ResumeAsync(CancellationToken cancellationToken = default) =>
        api.PostAsync<ClockInfo>("/resume", cancellationToken);

    /// <summary>Messages keep what is left of their times.</summary>
    public Task<ClockInfo> ToRealTimeAsync(CancellationToken cancellationToken = default) =>
        api.PostAsync<ClockInfo>("/real", cancellationToken);

    private sealed record Upcoming(NextEvent? Next);
}

/// <summary>Offset is how far message time is ahead of real time.</summary>
public sealed record ClockInfo(DateTimeOffset Now, [property: JsonPropertyName("offsetMs")] TimeSpan Offset, bool Frozen);

public sealed record ClockMove(DateTimeOffset Now, [property: JsonPropertyName("offsetMs")] TimeSpan Offset, bool Frozen, Expiries Expired);

public sealed record Expiries(int Total, IReadOnlyList<QueueExpiries> Queues);

public sealed record QueueExpiries(string Name, int Count);

/// <summary>Type is such as "lapsed", "appeared", "expired" or "timer".</summary>
public sealed record NextEvent(string Type, DateTimeOffset Time, [property: JsonPropertyName("inMs")] TimeSpan In, string? Queue, string? MessageId);

public sealed record EventCounts(
    int Sent,
    int Received,
    int Updated,
    int Released,
    int Lapsed,
    int Deleted,
    int Expired,
    int Cleared,
    int Moved,
    [property: JsonPropertyName("dead-lettered")] int DeadLettered,
    int Buried,
    int Kicked,
    int Pushed,
    int Refused,
    [property: JsonPropertyName("given-up")] int GivenUp,
    [property: JsonPropertyName("set-aside")] int SetAside,
    int Appeared,
    int Resumed,
    [property: JsonPropertyName("fault-ended")] int FaultEnded,
    int Timer,
    int Task);
