using System.Text.Json.Serialization;

namespace Queuestone;

/// <summary>Complete is false if more messages, or more of their events, may have fitted than are given. Gaps say why, and where history begins.</summary>
public sealed record MessageTraces(IReadOnlyList<MessageTrace> Messages, bool Complete, IReadOnlyList<TraceGap> Gaps);

/// <summary>Kind is "start", "restart", "reset", "forgotten", "cut" or "limit", and Text says the same as a sentence.</summary>
public sealed record TraceGap(string Kind, string Text);

/// <summary>One message's life. CopyOf is the id of the message that a worker held when it sent this one.</summary>
public sealed record MessageTrace(
    string Id,
    string Protocol,
    string Account,
    string Queue,
    string Text,
    IReadOnlyList<TraceEvent> Events,
    string? CopyOf,
    bool Truncated,
    bool Incomplete,
    bool TextUnknown,
    bool Binary,
    string? Group,
    IReadOnlyDictionary<string, SqsAttributeValue>? Attributes,
    string? Region,
    bool QueueDeleted);

/// <summary>Type is such as "sent", "received", "lapsed" or "deleted". Hidden is the length of the lease or delay that it began.</summary>
public sealed record TraceEvent(
    string Type,
    DateTimeOffset Time,
    string Queue,
    string? Client,
    string? Operation,
    string? Worker,
    long? Request,
    string? Fault,
    string? FaultEffect,
    int? DequeueCount,
    [property: JsonPropertyName("hiddenMs")] TimeSpan? Hidden,
    string? From,
    string? PreviousId,
    string? Subscriber,
    string? Outcome,
    string? Reason);

/// <summary>Kind is such as "late-delete" or "worker-crash".</summary>
public sealed record Finding(
    string Kind,
    string Queue,
    int Count,
    IReadOnlyList<string> MessageIds,
    string Advice,
    string? Protocol,
    string? Account,
    string? Region,
    IReadOnlyList<string>? Workers,
    bool QueueDeleted);

public sealed record RequestFilter(string? Queue = null, string? Operation = null, bool? Refused = null);

/// <summary>All the attempts of one SDK call have one CallId. Status is 0 if the connection was cut.</summary>
public sealed record RequestInfo(
    long Id,
    DateTimeOffset Time,
    string Client,
    string Protocol,
    string Account,
    string Operation,
    string Queue,
    string CallId,
    int Status,
    string Outcome,
    string? Worker,
    string? Reason,
    IReadOnlyList<string>? MessageIds,
    string? Fault);

/// <summary>What the real service would bill.</summary>
public sealed record Transactions(long Total, long EmptyPolls, double EmptyPollShare, IReadOnlyDictionary<string, OperationCounts> Operations);

public sealed record OperationCounts(long Count, long Refused, long EmptyPolls);
