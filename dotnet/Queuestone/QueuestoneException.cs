namespace Queuestone;

/// <summary>The server refused a call of the test kit, or could not be reached.</summary>
public sealed class QueuestoneException(string code, string message, Exception? cause = null) : Exception(message, cause)
{
    /// <summary>The control API's, such as "NotFound" or "Timeout". It is "Unreachable" if that gave no answer.</summary>
    public string Code { get; } = code;

    /// <summary>Tells some errors from others with the same code, such as "no-such-queue".</summary>
    public string? Reason { get; init; }

    /// <summary>For invalid input: where it is, such as "queues.orders.messages[2].delay".</summary>
    public string? Path { get; init; }

    internal bool IsGone => Code is "NotFound" or "Unavailable" or "Unreachable";
}
