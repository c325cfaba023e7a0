// For what a test cannot see from inside its runner. "hold" prints its server's URL and waits to be killed.
using System.Diagnostics;
using Queuestone;

if (args is ["hold"])
{
    try
    {
        Console.WriteLine((await Emulator.StartAsync()).Sqs.Url);
        await Task.Delay(TimeSpan.FromMinutes(1));
    }
    catch (QueuestoneException error)
    {
        Console.WriteLine(error.Message);
    }
    return;
}

Console.WriteLine($"The first sandbox, with the server's start: {await MillisecondsOf(MakeSandbox):F0} ms");
var later = new List<double>();
while (later.Count < 100) later.Add(await MillisecondsOf(MakeSandbox));
var second = later[0];
later.Sort();
Console.WriteLine($"100 later ones, each made and removed: first {second:F1} ms, median {later[50]:F1} ms, 95th {later[94]:F1} ms, slowest {later[99]:F1} ms");
var toPoison = new Sample7.TriggerTests().AFailingMessageGoesToPoison;
Console.WriteLine($"The trigger's test to poison: {await MillisecondsOf(toPoison):F0} ms at first, then {await MillisecondsOf(toPoison):F0} ms");

static async Task MakeSandbox() => await (await Emulator.StartAsync()).DisposeAsync();

static async Task<double> MillisecondsOf(Func<Task> work)
{
    var began = Stopwatch.GetTimestamp();
    await work();
    return Stopwatch.GetElapsedTime(began).TotalMilliseconds;
}
