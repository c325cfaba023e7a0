using Microsoft.Azure.WebJobs.Host;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Xunit.Abstractions;
using static Queuestone.Tests.Support;

namespace Queuestone.Tests;

/// <summary>Microsoft's own queue trigger, as Azure Functions runs it.</summary>
public class TriggerTests(ITestOutputHelper output)
{
    [Fact]
    public async Task AFailingMessageGoesToPoison()
    {
        await using var emulator = await StartWithOrdersAsync(InBase64("order 42"));
        var payments = new FakePayments();
        emulator.StartWorkers(worker => worker.RunHostAsync(TriggerHost<Failing>(payments)));
        await emulator.SettledAsync(Patience);
        Assert.Equal(5, payments.Charges.Count);
        Assert.Single(await emulator.Queue("orders-poison").MessagesAsync(new("order 42")));
        Assert.Equal(0, (await emulator.Queue("orders").CountsAsync()).Total);
    }

    [Fact]
    public async Task ALastingErrorOnADeleteIsTheWorkersCrash()
    {
        await using var emulator = await StartWithOrdersAsync(InBase64("order 42"));
        await emulator.Faults.AddAsync(new() { Operation = "DeleteMessage", Error = "InternalError", Calls = 1 });
        var payments = new FakePayments();
        emulator.StartWorkers(worker => worker.RunHostAsync(TriggerHost<Charging>(payments)));
        await emulator.SettledAsync(Patience);
        Assert.Equal(["order 42", "order 42"], payments.Charges);
        Assert.Contains("RequestFailedException", Assert.Single(await emulator.FindingsAsync(), one => one.Kind == "worker-crash").Advice);
    }

    [Theory]
    [InlineData(false, 100)]
    [InlineData(true, 300)]
    public async Task PollsAreFrequentUnlessTheCodeSaysOtherwise(bool isSetInCode, int milliseconds)
    {
        await using var emulator = await StartWithOrdersAsync();
        var interval = TimeSpan.Zero;
        emulator.StartWorkers(worker => worker.RunHostAsync(new HostBuilder()
            .ConfigureWebJobs(jobs => jobs.AddAzureStorageQueues(options =>
            {
                if (isSetInCode) options.MaxPollingInterval = TimeSpan.FromMilliseconds(300);
            }))
            .ConfigureServices(services => services.PostConfigure<QueuesOptions>(options => interval = options.MaxPollingInterval))));
        await emulator.SettledAsync(Patience);
        Assert.Equal(milliseconds, interval.TotalMilliseconds);
    }

    [Fact]
    public async Task ASearchFindsADoubleCharge()
    {
        var error = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync(ChargesOneOrderOnce<Charging>));
        output.WriteLine($"{error.Runs} runs. {error.Message}");
        Assert.Equal("fault", error.Kind);
        Assert.Single(error.Faults);
        Assert.Contains("[\"order 42\", \"order 42\"]", error.InnerException!.Message);
    }

    [Fact]
    public async Task ASearchExhaustsItsCorrectedTwin()
    {
        var result = await Emulator.ExploreAsync(ChargesOneOrderOnce<ChargingOnce>);
        output.WriteLine(result.Summary);
        Assert.True(result.Exhausted, result.Summary);
    }

    [Fact]
    public async Task ASearchDoesNotSitThroughThePausesBetweenPolls()
    {
        var result = await Emulator.ExploreAsync(async emulator =>
        {
            await emulator.SeedOrdersAsync(InBase64("order 42"));
            var payments = new FakePayments();
            emulator.StartWorkers(worker => worker.RunHostAsync(TriggerHost<Charging>(payments)
                .ConfigureServices(services => services.PostConfigure<QueuesOptions>(options => options.MaxPollingInterval = TimeSpan.FromHours(1)))));
            // Each change brings one more empty poll, and the pauses after those would double until the run hung.
            for (var count = 0; count < 15; count++)
            {
                await emulator.Queue($"other-{count}").CreateAsync();
                await emulator.SettledAsync();
            }
            Assert.Equal(["order 42"], payments.Charges);
        }, new() { MaxFaults = 0 });
        Assert.True(result.Exhausted, result.Summary);
    }

    private static async Task ChargesOneOrderOnce<TFunctions>(Emulator emulator)
    {
        await emulator.SeedOrdersAsync(InBase64("order 42"));
        var payments = new FakePayments();
        emulator.StartWorkers(worker => worker.RunHostAsync(TriggerHost<TFunctions>(worker.Watch<IPayments>("payments", payments))));
        await emulator.SettledAsync();
        Assert.Equal(["order 42"], payments.Charges);
    }
}
