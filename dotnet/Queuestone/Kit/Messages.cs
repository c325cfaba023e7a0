using System.Text.Json.Serialization;

namespace Queuestone;

public enum MessageState { Ready, Delayed, Leased, Buried }

/// <summary>Search is found, in any case, in the id, the text, or the text decoded from base64.</summary>
public sealed record MessageFilter(string? Search = null, MessageState? State = null);

/// <summary>VisibleAt is when its delay or lease ends, or ended. Group, Attributes and DeduplicationId are SQS's.</summary>
public sealed record MessageInfo(
    string Id,
    string Text,
    MessageState State,
    int DequeueCount,
    DateTimeOffset InsertedAt,
    DateTimeOffset VisibleAt,
    DateTimeOffset? ExpiresAt,
    string? DeadLetteredFrom,
    string? BlockedBy,
    string? Group,
    IReadOnlyDictionary<string, SqsAttributeValue>? Attributes,
    string? DeduplicationId = null);

/// <summary>It has either Text or Json. A string converts to one.</summary>
public sealed record NewMessage
{
    public string? Text { get; init; }

    /// <summary>Written with the defaults of System.Text.Json.</summary>
    public object? Json { get; init; }

    /// <summary>Encodes the text in base64, as the queue trigger expects.</summary>
    public bool? Base64 { get; init; }

    public TimeSpan? Delay { get; init; }

    /// <summary>How long ago it was inserted.</summary>
    public TimeSpan? Age { get; init; }

    public int? DequeueCount { get; init; }

    /// <summary>Azure only. Timeout.InfiniteTimeSpan means never.</summary>
    public TimeSpan? Ttl { get; init; }

    /// <summary>SQS only.</summary>
    public string? Group { get; init; }

    /// <summary>SQS only.</summary>
    public string? DeduplicationId { get; init; }

    /// <summary>SQS only.</summary>
    public IReadOnlyDictionary<string, SqsAttributeValue>? Attributes { get; init; }

    /// <summary>Beanstalkd only.</summary>
    public uint? Priority { get; init; }

    /// <summary>Beanstalkd only.</summary>
    public TimeSpan? Ttr { get; init; }

    /// <summary>Beanstalkd only.</summary>
    public bool? Buried { get; init; }

    public static implicit operator NewMessage(string text) => new() { Text = text };
}

public sealed record SqsAttributeValue(
    [property: JsonPropertyName("DataType")] string DataType,
    [property: JsonPropertyName("StringValue")] string? StringValue = null,
    [property: JsonPropertyName("BinaryValue")] byte[]? BinaryValue = null);

/// <summary>SkipExisting leaves a queue that exists as it is. DryRun only checks the seed.</summary>
public sealed record SeedOptions(bool? SkipExisting = null, bool? DryRun = null);

public sealed record SeedResult(int CreatedQueues, int SkippedQueues, int Messages);
