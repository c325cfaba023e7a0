using Queuestone.Http;

namespace Queuestone;

public sealed class FaultRules
{
    private readonly Api api;

    internal FaultRules(Api sandbox) => api = sandbox.Under("/faults");

    public Task<FaultInfo> AddAsync(FaultRule rule, CancellationToken cancellationToken = default) =>
        api.PostAsync<FaultInfo>("", cancellationToken, rule);

    public Task<IReadOnlyList<FaultInfo>> ListAsync(CancellationToken cancellationToken = default) =>
        api.GetAsync<IReadOnlyList<FaultInfo>>("", cancellationToken);

    public Task RemoveAsync(string id, CancellationToken cancellationToken = default) => api.DeleteAsync(Api.Segment(id), cancellationToken);

    public Task ClearAsync(CancellationToken cancellationToken = default) => api.DeleteAsync("", cancellationToken);
}

/// <summary>Protocol, Account, Operation, Queue and Text each narrow it.</summary>
public sealed record FaultRule
{
    public string? Protocol { get; init; }

    public string? Account { get; init; }

    /// <summary>The service's name for it, such as "DeleteMessage".</summary>
    public string? Operation { get; init; }

    public string? Queue { get; init; }

    /// <summary>Found in a message that the request sends, names or would be given.</summary>
    public string? Text { get; init; }

    /// <summary>Answers with this error code, such as "ServerBusy", and does nothing else.</summary>
    public string? Error { get; init; }

    /// <summary>Waits this long in real time first.</summary>
    public TimeSpan? Latency { get; init; }

    /// <summary>Cuts the connection before the operation.</summary>
    public bool? Reset { get; init; }

    /// <summary>Cuts the connection after the operation.</summary>
    public bool? DropResponse { get; init; }

    /// <summary>Delivers the received messages a second time, even if they are deleted first.</summary>
    public bool? Duplicate { get; init; }

    /// <summary>Delivers the newest of the next messages first.</summary>
    public bool? Reorder { get; init; }

    /// <summary>Answers a batch with OK, but fails an entry.</summary>
    public bool? Partial { get; init; }

    /// <summary>Spares this many requests first.</summary>
    public int? After { get; init; }

    /// <summary>Ends the rule after this much message time: from now, or with After, even 0, from its first hit.</summary>
    public TimeSpan? During { get; init; }

    /// <summary>Ends the rule after this many requests.</summary>
    public int? Attempts { get; init; }

    /// <summary>Ends the rule after this many SDK calls, each with all its retries.</summary>
    public int? Calls { get; init; }

    /// <summary>From 0 to 1. The same Seed picks the same requests.</summary>
    public double? Probability { get; init; }

    public int? Seed { get; init; }
}

/// <summary>Active is false once its attempts, calls or time are used up.</summary>
public sealed record FaultInfo(string Id, int Hits, bool Active, string? Operation, string? Queue, string? Error);
