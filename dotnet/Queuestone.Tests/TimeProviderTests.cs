using System.Collections.Concurrent;
using static Queuestone.Tests.Support;

namespace Queuestone.Tests;

public class TimeProviderTests
{
    [Fact]
    public async Task TimersFireAtTheirOwnTimesBeforeAnAdvanceEnds()
    {
        await using var emulator = await Emulator.StartAsync();
        await emulator.Clock.FreezeAsync();
        var time = emulator.TimeProvider;
        var began = time.GetTimestamp();
        var ticks = new ConcurrentQueue<double>();
        using var timer = time.CreateTimer(_ => ticks.Enqueue(time.GetElapsedTime(began).TotalMinutes), null, TimeSpan.FromMinutes(1), TimeSpan.FromMinutes(2));
        var delay = Task.Delay(TimeSpan.FromMinutes(6), time);
        using var limit = new CancellationTokenSource(TimeSpan.FromMinutes(5), time);

        await emulator.Clock.AdvanceAsync(TimeSpan.FromMinutes(5));
        Assert.Equal([1, 3, 5], ticks);
        Assert.True(limit.IsCancellationRequested);
        Assert.False(delay.IsCompleted);

        timer.Change(TimeSpan.FromMinutes(10), Timeout.InfiniteTimeSpan);
        await emulator.Clock.AdvanceAsync(TimeSpan.FromHours(1));
        Assert.Equal([1, 3, 5, 15], ticks);
        Assert.True(delay.IsCompleted);

        timer.Change(TimeSpan.FromMinutes(1), Timeout.InfiniteTimeSpan);
        timer.Dispose();
        Assert.Null(await emulator.Clock.NextAsync());
    }

    [Fact]
    public async Task OnARunningClockATimerFiresByItself()
    {
        await using var emulator = await Emulator.StartAsync();
        var began = emulator.TimeProvider.GetTimestamp();
        await Task.Delay(TimeSpan.FromMilliseconds(50), emulator.TimeProvider).WaitAsync(Patience);
        Assert.True(emulator.TimeProvider.GetElapsedTime(began) >= TimeSpan.FromMilliseconds(50));
    }

    [Fact]
    public async Task ACallbacksErrorFailsTheTest()
    {
        var emulator = await Emulator.StartAsync();
        using var timer = emulator.TimeProvider.CreateTimer(_ => throw new FormatException(), null, TimeSpan.FromHours(1), TimeSpan.Zero);
        await emulator.Clock.AdvanceAsync(TimeSpan.FromHours(1));
        await Assert.ThrowsAsync<FormatException>(async () => await emulator.DisposeAsync());
    }

    [Fact]
    public async Task AWorkerThatSleepsPastItsLeaseIsFoundOut()
    {
        await using var emulator = await StartWithOrdersAsync("order 42");
        var isFirst = true;
        emulator.StartWorkers(worker => worker.ConsumeAsync(async _ =>
        {
            if (Interlocked.Exchange(ref isFirst, false)) await Task.Delay(TimeSpan.FromMinutes(5), emulator.TimeProvider, worker.Stopping);
        }));
        await emulator.SettledAsync(Patience);
        Assert.Contains(await emulator.FindingsAsync(), finding => finding.Kind == "late-delete");
    }

    [Fact]
    public async Task ASearchSkipsTheSleepsBetweenPolls()
    {
        var result = await Emulator.ExploreAsync(async emulator =>
        {
            await emulator.SeedOrdersAsync("order 42");
            var payments = new FakePayments();
            emulator.StartWorkers(async worker =>
            {
                var (queue, watched) = (worker.Orders(), worker.Watch<IPayments>("payments", payments));
                while (true)
                {
                    foreach (var message in (await queue.ReceiveMessagesAsync(1)).Value)
                    {
                        await watched.ChargeOnceAsync(message.MessageText);
                        await queue.DeleteMessageAsync(message.MessageId, message.PopReceipt);
                    }
                    await Task.Delay(TimeSpan.FromMinutes(2), worker.TimeProvider, worker.Stopping);
                }
            }, count: 2);
            await emulator.SettledAsync();
            Assert.Equal(["order 42"], payments.Charges);
        }, new() { MaxFaults = 1 });
        Assert.True(result.Exhausted, result.Summary);
    }
}
