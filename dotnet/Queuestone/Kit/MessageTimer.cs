using Queuestone.Http;

namespace Queuestone;

/// <summary>Each of its ticks is one timer of the server's. A move of the clock waits there until the callback has run.</summary>
internal sealed class MessageTimer(Api timers, string? worker, Action callback) : ITimer
{
    private readonly object changing = new();
    private string? pending;
    private bool isDisposed;

    public bool Change(TimeSpan dueTime, TimeSpan period)
    {
        ArgumentOutOfRangeException.ThrowIfLessThan(dueTime, Timeout.InfiniteTimeSpan);
        ArgumentOutOfRangeException.ThrowIfLessThan(period, Timeout.InfiniteTimeSpan);
        lock (changing)
        {
            if (isDisposed) return false;
            if (pending is not null) Remove(pending);
            pending = null;
            if (dueTime != Timeout.InfiniteTimeSpan) Set(dueTime, period);
            return true;
        }
    }

    public void Dispose()
    {
        lock (changing)
        {
            Change(Timeout.InfiniteTimeSpan, Timeout.InfiniteTimeSpan);
            isDisposed = true;
        }
    }

    public ValueTask DisposeAsync()
    {
        Dispose();
        return ValueTask.CompletedTask;
    }

    private void Set(TimeSpan delay, TimeSpan period)
    {
        var id = pending = timers.Call<Created>(HttpMethod.Post, "", new { delay, worker }).Id;
        _ = Task.Run(() => TickAsync(id, period));
    }

    private async Task TickAsync(string id, TimeSpan period)
    {
        try
        {
            await timers.GetAsync<Nothing>(Api.Segment(id), CancellationToken.None);
            lock (changing)
            {
                if (pending != id) return;
                pending = null;
                if (period > TimeSpan.Zero) Set(period, period);
            }
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
            return;
        }
        callback();
        Remove(id);
    }

    private void Remove(string id)
    {
        try
        {
            timers.Call<Nothing>(HttpMethod.Delete, Api.Segment(id));
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
        }
    }
}
