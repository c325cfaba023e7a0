using System.Runtime.ExceptionServices;
using Queuestone.Http;

namespace Queuestone;

/// <summary>Asks the server each time, since anyone may have moved the clock. The server also keeps the timers.</summary>
internal sealed class MessageTimeProvider(Api api) : TimeProvider
{
    /// <summary>The first error of a timer's callback that belongs to no worker.</summary>
    public ExceptionDispatchInfo? Failure { get; set; }

    public override long TimestampFrequency => TimeSpan.TicksPerSecond;

    public override DateTimeOffset GetUtcNow() => api.Call<ClockInfo>(HttpMethod.Get, "/clock").Now;

    public override long GetTimestamp() => GetUtcNow().UtcTicks;

    public override ITimer CreateTimer(TimerCallback callback, object? state, TimeSpan dueTime, TimeSpan period)
    {
        ArgumentNullException.ThrowIfNull(callback);
        var owner = WorkerStart.Current?.Api == api ? WorkerStart.Current : null;
        var timer = new MessageTimer(api.Under("/clock/timers"), owner?.Id, () =>
        {
            try
            {
                if (owner is not { IsDead: true }) callback(state);
            }
            catch (Exception error)
            {
                if (owner is null) Failure ??= ExceptionDispatchInfo.Capture(error);
                else owner.End(error);
            }
        });
        timer.Change(dueTime, period);
        return timer;
    }
}
