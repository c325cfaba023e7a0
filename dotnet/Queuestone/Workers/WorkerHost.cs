using System.Collections.Concurrent;
using System.Text.Json.Nodes;
using Queuestone.Http;

namespace Queuestone;

/// <summary>A sandbox's workers in this process. It starts each again for as long as the server gives it a next start.</summary>
internal sealed class WorkerHost(Api api, TimeProvider time, bool isExplored)
{
    private readonly ConcurrentBag<RunningWorkers> groups = [];
    private readonly CancellationTokenSource over = new();

    public RunningWorkers Start(Func<Worker, Task> run, int count, string? name)
    {
        var added = api.Call<JsonNode[]>(HttpMethod.Post, "/workers", new { count, name });
        var stopping = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        var group = new RunningWorkers(stopping, Task.WhenAll(added.Select(info => Task.Run(() => SuperviseAsync(info, run, stopping.Task)))));
        groups.Add(group);
        return group;
    }

    public Task StopAsync() => Task.WhenAll(groups.Select(group => group.StopAsync()));

    /// <summary>.NET cannot kill a task. So dead starts stay where they are until now, and are then cancelled to free what they hold.</summary>
    public void Release() => _ = over.CancelAsync();

    private async Task SuperviseAsync(JsonNode? info, Func<Worker, Task> run, Task stopping)
    {
        while (info is not null && !over.IsCancellationRequested)
        {
            var start = new WorkerStart(api, (string)info["id"]!, over.Token);
            info = await start.RunAsync(run, new Worker(start, info, time) { IsExplored = isExplored }, stopping);
        }
    }
}

/// <summary>The workers of one call of <see cref="Emulator.StartWorkers"/>. They also stop with the emulator.</summary>
public sealed class RunningWorkers
{
    private readonly TaskCompletionSource stopping;
    private readonly Task stopped;

    internal RunningWorkers(TaskCompletionSource stopping, Task stopped)
    {
        this.stopping = stopping;
        this.stopped = stopped;
    }

    /// <summary>Ends when they have stopped, or after 2 seconds, when they are taken for dead.</summary>
    public Task StopAsync(CancellationToken cancellationToken = default)
    {
        stopping.TrySetResult();
        return stopped.WaitAsync(cancellationToken);
    }
}
