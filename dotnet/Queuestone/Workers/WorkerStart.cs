using System.Text.Json.Nodes;
using Queuestone.Http;

namespace Queuestone;

/// <summary>One start of a worker: runs its function, and does to it what the server orders.</summary>
internal sealed class WorkerStart(Api api, string id, CancellationToken over)
{
    /// <summary>How long a worker that the test stops may take.</summary>
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(2);

    /// <summary>A callback of the token may block in a queue call, which the server holds until it hears from us.</summary>
    private static readonly TimeSpan MaxCallbackTime = TimeSpan.FromMilliseconds(500);

    private static readonly AsyncLocal<WorkerStart> Running = new();
    private readonly Api own = api.Under("/workers" + Api.Segment(id));
    private readonly CancellationTokenSource stopping = CancellationTokenSource.CreateLinkedTokenSource(over);
    private readonly TaskCompletionSource<Exception?> ended = new(TaskCreationOptions.RunContinuationsAsynchronously);

    /// <summary>The one whose code is running.</summary>
    public static WorkerStart? Current => Running.Value;

    public Api Api => api;

    public string Id => id;

    public CancellationToken Stopping => stopping.Token;

    public CancellationToken Over => over;

    public bool IsDead => ended.Task.IsCompleted;

    /// <summary>The error is what it died of, if that was its own doing.</summary>
    public void End(Exception? error = null) => ended.TrySetResult(error);

    /// <summary>Gives the next start, if there is one.</summary>
    public async Task<JsonNode?> RunAsync(Func<Worker, Task> run, Worker worker, Task stopForGood)
    {
        _ = Task.Run(() => PlayAsync(run, worker));
        _ = ObeyAsync();
        if (await Task.WhenAny(ended.Task, stopForGood) == stopForGood)
        {
            // The server answers this with the order to shut down.
            await ReportAsync("stopping");
            await Task.WhenAny(ended.Task, Task.Delay(Grace));
            End();
        }
        var error = await ended.Task;
        return (await ReportAsync("ended", new { error = error is null ? null : Wording.Describe(error) }))?["next"];
    }

    public void Log(string text)
    {
        try
        {
            own.Call<Nothing>(HttpMethod.Post, "/events", new { @event = "logged", text = Wording.Shorten(text) });
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
        }
    }

    private async Task PlayAsync(Func<Worker, Task> run, Worker worker)
    {
        Running.Value = this;
        try
        {
            await run(worker);
            if (!stopping.IsCancellationRequested && !IsDead) await ReportAsync("returned");
            await Task.Delay(Timeout.Infinite, Stopping);
        }
        catch (OperationCanceledException) when (stopping.IsCancellationRequested)
        {
            End();
        }
        catch (Exception error)
        {
            End(error);
        }
    }

    private async Task ObeyAsync()
    {
        try
        {
            var order = (string?)(await own.GetAsync<JsonNode>("/order", over))["order"];
            if (order != "shutdown") return;
            var callbacks = stopping.CancelAsync();
            await Task.WhenAny(callbacks, Task.Delay(MaxCallbackTime));
            if (callbacks.Exception is { } failure) End(failure.GetBaseException());
            await own.GetAsync<Nothing>("/order", over, new { after = order });
        }
        catch (Exception error) when (error is QueuestoneException or OperationCanceledException)
        {
            // The sandbox has gone, and its workers go with it.
        }
        finally
        {
            End();
        }
    }

    private async Task<JsonNode?> ReportAsync(string @event, object? details = null)
    {
        try
        {
            return await own.PostAsync<JsonNode>("/events", CancellationToken.None, new { @event }, details);
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
            return null;
        }
    }
}
