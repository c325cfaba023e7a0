using Azure.Storage.Queues;
using NUnit.Framework;
using Queuestone;

[assembly: LevelOfParallelism(ParallelTests.Count + 10)]
[assembly: Microsoft.VisualStudio.TestTools.UnitTesting.Parallelize]

[Parallelizable(ParallelScope.All)]
public class ParallelTests
{
    public const int Count = 50;
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(1);
    private static readonly TaskCompletionSource AllStarted = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private static int started;

    /// <summary>Each has the same queue name, and a fault rule, a time and a message of its own.</summary>
    [Test]
    public async Task SandboxesShareNothing([Range(1, Count)] int number)
    {
        await using var emulator = await Emulator.StartAsync();
        var began = (await emulator.Clock.FreezeAsync()).Now;
        var failures = number % 4 + 1;
        await emulator.Faults.AddAsync(new() { Operation = "PutMessage", Error = "ServerBusy", Attempts = failures });
        if (Interlocked.Increment(ref started) == Count) AllStarted.SetResult();
        await AllStarted.Task.WaitAsync(Patience);

        var queue = new QueueClient(emulator.ConnectionString, "orders", emulator.CreateClientOptions());
        await queue.CreateAsync();
        await queue.SendMessageAsync($"order {number}");
        await emulator.Clock.AdvanceAsync(TimeSpan.FromMinutes(number));

        Assert.That((await queue.ReceiveMessagesAsync(32)).Value.Select(message => message.MessageText), Is.EqualTo([$"order {number}"]));
        Assert.That(emulator.TimeProvider.GetUtcNow(), Is.EqualTo(began.AddMinutes(number)));
        Assert.That(await emulator.RequestsAsync(new(Operation: "PutMessage")), Has.Count.EqualTo(failures + 1));
    }
}
