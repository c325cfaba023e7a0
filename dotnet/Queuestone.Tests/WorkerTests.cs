using System.Collections.Concurrent;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using static Queuestone.Tests.Support;

namespace Queuestone.Tests;

public class WorkerTests
{
    public interface IStore
    {
        int Size { get; }

        int Add(string item);

        ValueTask TouchAsync();

        ValueTask<int> CountAsync(CancellationToken cancellationToken);

        Task<T> EchoAsync<T>(T value);
    }

    [Fact]
    public async Task WorkersShareTheWorkAndStopWhenTold()
    {
        await using var emulator = await StartWithOrdersAsync("a", new() { Text = "b", Delay = TimeSpan.FromHours(1) });
        var payments = new FakePayments();
        var stopped = new ConcurrentBag<string>();
        var workers = emulator.StartWorkers(async worker =>
        {
            await worker.ConsumeAsync(payments.ChargeAsync);
            stopped.Add(worker.Name);
        }, count: 2, name: "cashier");
        await emulator.SettledAsync(Patience);
        Assert.Equal(["a", "b"], payments.Charges);
        await workers.StopAsync();
        Assert.Equal(["cashier 1", "cashier 2"], stopped.Order());
    }

    [Fact]
    public async Task AServiceHasNotStoppedUntilItsStopAsyncHas()
    {
        await using var emulator = await StartWithOrdersAsync();
        var started = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        var workers = emulator.StartWorkers(worker => worker.RunServiceAsync(new Flushing(worker, started)));
        await started.Task.WaitAsync(Patience);
        await workers.StopAsync();
        Assert.Equal("the rest", Assert.Single(await emulator.Queue("orders").MessagesAsync()).Text);
    }

    [Theory]
    [InlineData("service")]
    [InlineData("builder")]
    [InlineData("host")]
    public async Task ABackgroundServicesErrorIsACrash(string form)
    {
        await using var emulator = await StartWithOrdersAsync("order 42");
        var attempts = 0;
        emulator.StartWorkers(worker =>
        {
            var service = new Service(() => worker.ConsumeAsync(_ => ++attempts == 1 ? throw new FormatException("No total.") : Task.CompletedTask));
            var builder = new HostBuilder().ConfigureServices(services => services.AddHostedService(_ => service));
            return form switch
            {
                "service" => worker.RunServiceAsync(service),
                "builder" => worker.RunHostAsync(builder),
                _ => worker.RunHostAsync(builder.Build()),
            };
        });
        await emulator.SettledAsync(Patience);
        Assert.Equal(2, attempts);
        Assert.Contains("FormatException: No total.", Assert.Single(await emulator.FindingsAsync(), one => one.Kind == "worker-crash").Advice);
    }

    [Fact]
    public async Task EveryKindOfMethodIsAStep()
    {
        var error = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync(async emulator =>
        {
            await emulator.SeedOrdersAsync("a");
            emulator.StartWorkers(worker => worker.ConsumeAsync(async order =>
            {
                var store = worker.Watch<IStore>("store", new Store());
                lock (store) store.Add(order);
                await store.TouchAsync();
                await store.EchoAsync(await store.CountAsync(worker.Stopping) + store.Size);
                await worker.StepAsync("plain", () => worker.Log("inside"));
                await worker.StepAsync("value", () => 7);
            }));
            await emulator.SettledAsync();
            throw new FormatException("Tell the story.");
        }));
        Assert.Equal("no-fault", error.Kind);
        Assert.IsType<FormatException>(error.InnerException);
        string[] lines = ["store.Add(\"a\") returned 1", "store.TouchAsync()", "store.CountAsync() returned 1", "store.EchoAsync(2) returned 2", "plain()", "logged: inside", "value() returned 7"];
        Assert.All(lines, line => Assert.Contains(line, error.Message));
        Assert.DoesNotContain("Size", error.Message);
    }

    [Theory]
    [InlineData(Effect.Crash, 2, 0)]
    [InlineData(Effect.LostResult, 2, 1)]
    public async Task ASearchFindsADoubleChargeAndReplaysIt(Effect effect, int charges, int catches)
    {
        var seen = (Charges: 0, Catches: 0);
        async Task Scenario(Emulator emulator)
        {
            await emulator.SeedOrdersAsync("order 42");
            var payments = new FakePayments();
            var errors = new ConcurrentQueue<Exception>();
            emulator.StartWorkers(async worker =>
            {
                try
                {
                    await worker.ConsumeAsync(async order =>
                    {
                        await worker.StepAsync("charge", () => payments.ChargeAsync(order));
                        await worker.StepAsync("mail", () => { });
                    });
                }
                catch (Exception error)
                {
                    errors.Enqueue(error);
                    throw;
                }
            });
            await emulator.SettledAsync();
            seen = (payments.Charges.Count, errors.Count);
            Assert.Single(payments.Charges);
        }

        var found = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync(Scenario, new() { Effects = [effect] }));
        Assert.Equal((effect, "worker 1"), (Assert.Single(found.Faults).Effect, found.Faults[0].Worker));
        Assert.Equal((charges, catches), seen);
        var again = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync(Scenario, new() { Replay = found.Replay }));
        Assert.Equal(found.Faults, again.Faults);
    }

    [Fact]
    public async Task ASearchExhaustsSoundWorkersAndLeavesNoneRunning()
    {
        var starts = new ConcurrentQueue<Task>();
        var result = await Emulator.ExploreAsync(async emulator =>
        {
            await emulator.SeedOrdersAsync("order 42");
            var payments = new FakePayments();
            emulator.StartWorkers(worker =>
            {
                var running = worker.ConsumeAsync(worker.Watch<IPayments>("payments", payments).ChargeOnceAsync);
                starts.Enqueue(running);
                return running;
            }, count: 2);
            await emulator.SettledAsync();
            Assert.Equal(["order 42"], payments.Charges);
        });
        Assert.True(result.Exhausted, result.Summary);
        Assert.Equal(["payments.ChargeOnceAsync"], result.Coverage.Steps);
        Assert.True(result.Coverage.Effects[Effect.FailedStep] > 0);
        await Task.WhenAny(Task.WhenAll(starts)).WaitAsync(Patience);
    }

    [Fact]
    public async Task AScenarioThatHangsIsLeftBehindAndCancelled()
    {
        var tokens = new ConcurrentQueue<CancellationToken>();
        var error = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync((_, over) =>
        {
            tokens.Enqueue(over);
            return new TaskCompletionSource().Task;
        }, new() { Timeout = TimeSpan.FromMilliseconds(200) }));
        Assert.Equal("hang", error.Kind);
        Assert.Contains("raise Timeout", error.Message);
        Assert.All(tokens, token => Assert.True(token.IsCancellationRequested));
    }

    [Fact]
    public async Task ASearchCanBeCancelled()
    {
        using var cancelling = new CancellationTokenSource();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => Emulator.ExploreAsync(async (_, over) =>
        {
            await cancelling.CancelAsync();
            await Task.Delay(Timeout.Infinite, over);
        }, cancellationToken: cancelling.Token));
    }

    [Fact]
    public async Task MisuseIsRefused()
    {
        await using var emulator = await Emulator.StartAsync();
        Assert.Equal("count", Assert.Throws<QueuestoneException>(() => emulator.StartWorkers(_ => Task.CompletedTask, count: 0)).Path);
        var given = new TaskCompletionSource<Worker>(TaskCreationOptions.RunContinuationsAsynchronously);
        emulator.StartWorkers(one => Task.FromResult(given.TrySetResult(one)));
        var worker = await given.Task;
        Assert.Contains("interface", Assert.Throws<ArgumentException>(() => worker.Watch("payments", new FakePayments())).Message);
        await Assert.ThrowsAsync<ArgumentException>(() => worker.StepAsync("touch", () => new Store().TouchAsync()));
        using var built = TriggerHost<Charging>(new FakePayments()).Build();
        await Assert.ThrowsAsync<ArgumentException>(() => worker.RunHostAsync(built));
    }

    private sealed class Service(Func<Task> run) : BackgroundService
    {
        protected override Task ExecuteAsync(CancellationToken stoppingToken) => run();
    }

    private sealed class Flushing(Worker worker, TaskCompletionSource started) : BackgroundService
    {
        public override async Task StopAsync(CancellationToken cancellationToken)
        {
            await base.StopAsync(cancellationToken);
            await worker.StepAsync("flush", () => worker.Orders().SendMessageAsync("the rest"));
        }

        protected override Task ExecuteAsync(CancellationToken stoppingToken)
        {
            started.SetResult();
            return Task.Delay(Timeout.Infinite, stoppingToken);
        }
    }

    private sealed class Store : IStore
    {
        public int Size { get; private set; }

        public int Add(string item) => ++Size;

        public ValueTask TouchAsync() => ValueTask.CompletedTask;

        public ValueTask<int> CountAsync(CancellationToken cancellationToken) => ValueTask.FromResult(Size);

        public Task<T> EchoAsync<T>(T value) => Task.FromResult(value);
    }
}
