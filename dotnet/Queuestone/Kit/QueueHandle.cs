using Queuestone.Http;

namespace Queuestone;

/// <summary>One queue. Looking at it changes nothing, and no fault strikes these calls.</summary>
public sealed class QueueHandle
{
    private const int MaxPageSize = 1000;
    private readonly Api api;
    private readonly QueueLocation? location;

    internal QueueHandle(Api sandbox, string name, QueueLocation? location)
    {
        api = sandbox.Under("/queues" + Api.Segment(name));
        this.location = location;
        Name = name;
    }

    public string Name { get; }

    /// <summary>As its service's SDK has it, such as an SQS QueueUrl. The queue need not exist yet.</summary>
    public string Url => api.Call<Address>(HttpMethod.Get, "/url", location).Url;

    public Task<QueueInfo> InfoAsync(CancellationToken cancellationToken = default) => api.GetAsync<QueueInfo>("", cancellationToken, location);

    public async Task<QueueCounts> CountsAsync(CancellationToken cancellationToken = default) =>
        (await InfoAsync(cancellationToken).ConfigureAwait(false)).Counts;

    /// <summary>All that fit, in order of arrival. Delayed and leased ones are included.</summary>
    public async Task<IReadOnlyList<MessageInfo>> MessagesAsync(MessageFilter? filter = null, CancellationToken cancellationToken = default)
    {
        var found = new List<MessageInfo>();
        string? cursor = null;
        do
        {
            var page = await api.GetAsync<Page>("/messages", cancellationToken, location, filter, new { cursor, limit = MaxPageSize }).ConfigureAwait(false);
            found.AddRange(page.Messages);
            cursor = page.NextCursor;
        }
        while (cursor is not null);
        return found;
    }

    public Task<MessageInfo> MessageAsync(string id, CancellationToken cancellationToken = default) =>
        api.GetAsync<MessageInfo>("/messages" + Api.Segment(id), cancellationToken, location);

    /// <summary>The first message that fits. It waits in real time, 4 seconds by default.</summary>
    public Task<MessageInfo> WaitForAsync(MessageFilter? filter = null, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
        api.GetAsync<MessageInfo>("/wait", cancellationToken, location, filter, new { timeout });

    /// <summary>Waits in real time until no message is left, hidden ones included.</summary>
    public Task WaitUntilDrainedAsync(TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
        api.GetAsync<Nothing>("/drained", cancellationToken, location, new { timeout });

    /// <summary>The settings are those of a queue in a seed.</summary>
    public Task<QueueInfo> CreateAsync(object? settings = null, CancellationToken cancellationToken = default) =>
        api.CallAsync<QueueInfo>(HttpMethod.Put, "", cancellationToken, location, settings);

    public Task<int> SendAsync(NewMessage message, CancellationToken cancellationToken = default) => SendAsync([message], cancellationToken);

    /// <summary>Sends all of them or none, and gives the number stored, which leaves out a FIFO queue's duplicates.</summary>
    public Task<int> SendAsync(IEnumerable<NewMessage> messages, CancellationToken cancellationToken = default) =>
        CountAsync("/messages", cancellationToken, new { messages });

    /// <summary>Makes a leased or delayed message ready now.</summary>
    public Task EndLeaseAsync(string id, CancellationToken cancellationToken = default) =>
        api.PostAsync<Nothing>($"/messages{Api.Segment(id)}/end-lease", cancellationToken, location);

    public Task DeleteMessageAsync(string id, CancellationToken cancellationToken = default) =>
        api.DeleteAsync("/messages" + Api.Segment(id), cancellationToken, location);

    public Task<int> MoveToAsync(string queue, MoveOptions? options = null, CancellationToken cancellationToken = default) =>
        CountAsync("/move", cancellationToken, new { to = queue }, options);

    /// <summary>Makes buried messages ready: those with these ids, or all.</summary>
    public Task<int> KickAsync(IEnumerable<string>? ids = null, CancellationToken cancellationToken = default) =>
        CountAsync("/kick", cancellationToken, new { ids });

    public Task ClearAsync(CancellationToken cancellationToken = default) => api.DeleteAsync("/messages", cancellationToken, location);

    public Task DeleteAsync(CancellationToken cancellationToken = default) => api.DeleteAsync("", cancellationToken, location);

    private async Task<int> CountAsync(string path, CancellationToken cancellationToken, params object?[] parts) =>
        (await api.PostAsync<Counted>(path, cancellationToken, [location, .. parts]).ConfigureAwait(false)).Count;

    private sealed record Page(IReadOnlyList<MessageInfo> Messages, string? NextCursor);

    private sealed record Address(string Url);

    private sealed record Counted(int Count);
}

/// <summary>Needed only where two protocols, accounts or regions have a queue of that name.</summary>
public sealed record QueueLocation(string? Protocol = null, string? Account = null, string? Region = null);

public sealed record QueueInfo(string Protocol, string Account, string Name, string? Region, QueueCounts Counts, QueueActivity Activity);

public sealed record QueueCounts(int Ready, int Delayed, int Leased, int Total, int Buried = 0);

public sealed record QueueActivity(long Sent, long Received, long Deleted);

public sealed record MoveOptions
{
    /// <summary>By default all the messages.</summary>
    public IReadOnlyList<string>? Ids { get; init; }

    /// <summary>By default counts start again, so that a poison message gets new attempts.</summary>
    public bool? KeepDequeueCount { get; init; }

    public MessageState? State { get; init; }

    public string? DeadLetteredFrom { get; init; }
}
