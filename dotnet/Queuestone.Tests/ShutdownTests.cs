using Xunit.Abstractions;
using static Queuestone.Tests.Support;

namespace Queuestone.Tests;

/// <summary>By the trigger's changelog, 5.3.4 fixed a bug that left a processed message undeleted when the host stopped.</summary>
public class ShutdownTests(ITestOutputHelper output)
{
#if TRIGGER_5_3_3
    [Fact]
    public async Task TheOldTriggerLeavesAFinishedMessageUndeleted()
    {
        var error = await Assert.ThrowsAsync<ExploreException>(ExploreShutdowns);
        output.WriteLine($"{error.Runs} runs. {error.Message}");
        Assert.Equal(("fault", Effect.Shutdown), (error.Kind, Assert.Single(error.Faults).Effect));
        Assert.Contains("[\"order 42\", \"order 42\"]", error.InnerException!.Message);
    }
#else
    [Fact]
    public async Task TheFixedTriggerDeletesAFinishedMessage()
    {
        var result = await ExploreShutdowns();
        output.WriteLine(result.Summary);
        Assert.True(result.Exhausted, result.Summary);
    }
#endif

    private static Task<Exploration> ExploreShutdowns() => Emulator.ExploreAsync(async emulator =>
    {
        await emulator.SeedOrdersAsync(InBase64("order 42"));
        var payments = new FakePayments();
        emulator.StartWorkers(worker => worker.RunHostAsync(TriggerHost<Charging>(worker.Watch<IPayments>("payments", payments))));
        await emulator.SettledAsync();
        Assert.Equal(["order 42"], payments.Charges);
    }, new() { Effects = [Effect.Shutdown] });
}
