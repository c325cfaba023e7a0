using System.Runtime.CompilerServices;
using System.Text.Json.Nodes;
using Queuestone.Http;

namespace Queuestone;

/// <summary>A sandbox, with its own queues, clock, faults and log. Disposing of it stops its workers and removes it.</summary>
public sealed class Emulator : ClientSettings, IAsyncDisposable
{
    private readonly Api api;
    private readonly MessageTimeProvider time;
    private readonly WorkerHost workers;

    internal Emulator(Api server, JsonNode info, bool isExplored = false) : base(server, info)
    {
        api = server.Under("/sandboxes" + Api.Segment((string)info["id"]!));
        time = new MessageTimeProvider(api);
        workers = new WorkerHost(api, time, isExplored);
        Name = (string?)info["name"];
        Clock = new EmulatorClock(api);
        Faults = new FaultRules(api);
    }

    /// <summary>What the dashboard and the command call it: by default the file and the method that started it.</summary>
    public string? Name { get; }

    public EmulatorClock Clock { get; }

    public FaultRules Faults { get; }

    /// <inheritdoc/>
    public override TimeProvider TimeProvider => time;

    /// <summary>Makes a sandbox on the server at QUEUESTONE_URL, or else on one that this process starts once, with Node.js.</summary>
    public static Task<Emulator> StartAsync(
        CancellationToken cancellationToken = default,
        string? name = null, [CallerFilePath] string callerFile = "", [CallerMemberName] string caller = "") =>
        StartAsync(new ServerOptions(), cancellationToken, name, callerFile, caller);

    /// <summary>Makes a sandbox on this server.</summary>
    public static async Task<Emulator> StartAsync(
        ServerOptions options, CancellationToken cancellationToken = default,
        string? name = null, [CallerFilePath] string callerFile = "", [CallerMemberName] string caller = "")
    {
        var server = await SharedServer.FindAsync(options, cancellationToken).ConfigureAwait(false);
        name ??= NameOf(callerFile, caller);
        return new Emulator(server, await server.PostAsync<JsonNode>("/sandboxes", cancellationToken, new { name }).ConfigureAwait(false));
    }

    /// <summary>Runs the scenario on a new sandbox under each set of faults, fewest first.</summary>
    /// <exception cref="ExploreException">The scenario failed, or nothing could be explored.</exception>
    public static Task<Exploration> ExploreAsync(
        Func<Emulator, Task> scenario, ExploreOptions? options = null, CancellationToken cancellationToken = default,
        string? name = null, [CallerFilePath] string callerFile = "", [CallerMemberName] string caller = "")
    {
        ArgumentNullException.ThrowIfNull(scenario);
        return ExploreAsync((emulator, _) => scenario(emulator), options, cancellationToken, name, callerFile, caller);
    }

    /// <summary>The same for a scenario that takes a token, which is cancelled when its run is over.</summary>
    public static Task<Exploration> ExploreAsync(
        Func<Emulator, CancellationToken, Task> scenario, ExploreOptions? options = null, CancellationToken cancellationToken = default,
        string? name = null, [CallerFilePath] string callerFile = "", [CallerMemberName] string caller = "")
    {
        ArgumentNullException.ThrowIfNull(scenario);
        return Task.Run(() => Explorer.ExploreAsync(scenario, name ?? NameOf(callerFile, caller), options, cancellationToken), cancellationToken);
    }

    /// <summary>One queue, which need not exist yet.</summary>
    public QueueHandle Queue(string name, QueueLocation? location = null) => new(api, name, location);

    public Task<IReadOnlyList<QueueInfo>> QueuesAsync(CancellationToken cancellationToken = default) =>
        api.GetAsync<IReadOnlyList<QueueInfo>>("/queues", cancellationToken);

    /// <summary>Applies a seed, all or nothing. It may be made of anonymous objects, dictionaries and JSON nodes.</summary>
    public Task<SeedResult> SeedAsync(object seed, SeedOptions? options = null, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(seed);
        return api.PostAsync<SeedResult>("/seed", cancellationToken, seed, options);
    }

    /// <summary>Everything, as a seed.</summary>
    public Task<JsonObject> ExportAsync(bool messages = true, CancellationToken cancellationToken = default) =>
        api.GetAsync<JsonObject>("/export", cancellationToken, new { messages });

    /// <summary>The last 1,000, or the last 1,000 refusals. Oldest first.</summary>
    public Task<IReadOnlyList<RequestInfo>> RequestsAsync(RequestFilter? filter = null, CancellationToken cancellationToken = default) =>
        api.GetAsync<IReadOnlyList<RequestInfo>>("/requests", cancellationToken, filter);

    public Task<Transactions> TransactionsAsync(CancellationToken cancellationToken = default) =>
        api.GetAsync<Transactions>("/transactions", cancellationToken);

    /// <summary>The history of each message with this id or text, even if it is gone.</summary>
    public Task<MessageTraces> TraceAsync(string? idOrText = null, int? limit = null, CancellationToken cancellationToken = default) =>
        api.GetAsync<MessageTraces>("/trace", cancellationToken, new { search = idOrText, limit });

    /// <summary>What the history shows to be wrong with the consumers.</summary>
    public Task<IReadOnlyList<Finding>> FindingsAsync(CancellationToken cancellationToken = default) =>
        api.GetAsync<IReadOnlyList<Finding>>("/findings", cancellationToken);

    /// <summary>The findings and the stories of messages, as text for a failed test. It is empty if nothing has happened.</summary>
    public async Task<string> PostmortemAsync(CancellationToken cancellationToken = default) =>
        (string?)(await api.GetAsync<JsonNode>("/postmortem", cancellationToken).ConfigureAwait(false))["text"] ?? "";

    /// <summary>Removes all queues, fault rules, logs and timers, and sets the clock right.</summary>
    public Task ResetAsync(CancellationToken cancellationToken = default) => api.PostAsync<Nothing>("/reset", cancellationToken);

    /// <summary>Calls <paramref name="run"/> for each worker, and again after each crash or shutdown.</summary>
    /// <param name="run">Runs one worker until its <see cref="Worker.Stopping"/> is cancelled.</param>
    /// <param name="count">How many.</param>
    /// <param name="name">They are called by it and a number. The default is "worker".</param>
    public RunningWorkers StartWorkers(Func<Worker, Task> run, int count = 1, string? name = null)
    {
        ArgumentNullException.ThrowIfNull(run);
        return workers.Start(run, count, name);
    }

    /// <summary>Waits until every queue that is read is empty and every worker is between messages. It skips leases and delays.</summary>
    public Task SettledAsync(TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
        api.GetAsync<Nothing>("/settled", cancellationToken, new { timeout });

    public async ValueTask DisposeAsync()
    {
        await workers.StopAsync().ConfigureAwait(false);
        workers.Release();
        try
        {
            await api.DeleteAsync("", CancellationToken.None).ConfigureAwait(false);
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
        }
        ThrowIfTimerFailed();
    }

    internal void ThrowIfTimerFailed() => time.Failure?.Throw();

    /// <summary>For an explored run, whose workers and sandbox the server has ended.</summary>
    internal void Release() => workers.Release();

    /// <summary>The path is the compiler's, and so may be another system's.</summary>
    private static string NameOf(string file, string member) => $"{Path.GetFileNameWithoutExtension(file.Replace('\\', '/'))}.{member}";
}
