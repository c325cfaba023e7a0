// One search for bench/explorer.js: Queuestone.Bench loop|trigger
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text.Json;
using Azure;
using Azure.Storage.Queues;
using Microsoft.Azure.WebJobs;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Queuestone;

var isTrigger = args[0] == "trigger";
var (watch, cpuBefore) = (Stopwatch.StartNew(), Environment.CpuUsage.TotalTime);
var result = await Emulator.ExploreAsync(ScenarioAsync);
var cpuSeconds = (Environment.CpuUsage.TotalTime - cpuBefore).TotalSeconds;
Console.WriteLine(JsonSerializer.Serialize(new { runs = result.Runs, exhausted = result.Exhausted, seconds = watch.Elapsed.TotalSeconds, cpuSeconds }));

async Task ScenarioAsync(Emulator emulator)
{
    NewMessage[] messages = [new() { Text = "order 1", Base64 = isTrigger }, new() { Text = "order 2", Base64 = isTrigger }];
    await emulator.SeedAsync(new { queues = new { orders = new { messages } } });
    var db = new Database();
    Func<Worker, IDatabase, Task> run = isTrigger ? RunTriggerAsync : PollAsync;
    emulator.StartWorkers(worker => run(worker, worker.Watch<IDatabase>("db", db)));
    await emulator.SettledAsync();
    if (db.Saved.Count != messages.Length) throw new InvalidOperationException("An order was lost.");
}

static async Task PollAsync(Worker worker, IDatabase db)
{
    var queue = new QueueClient(worker.ConnectionString, "orders", worker.CreateClientOptions());
    while (!worker.Stopping.IsCancellationRequested)
    {
        try
        {
            if ((await queue.ReceiveMessageAsync()).Value is { } message)
            {
                await db.SaveAsync(message.MessageText);
                await queue.DeleteMessageAsync(message.MessageId, message.PopReceipt);
                continue;
            }
        }
        catch (Exception error) when (error is RequestFailedException or AggregateException)
        {
            // The message comes back when its lease ends.
        }
        await Task.Delay(TimeSpan.FromSeconds(10), worker.TimeProvider, worker.Stopping);
    }
}

static Task RunTriggerAsync(Worker worker, IDatabase db) => worker.RunHostAsync(new HostBuilder()
    .ConfigureWebJobs(jobs => jobs.AddAzureStorageQueues())
    .ConfigureServices(services => services.AddSingleton(db)));

public interface IDatabase
{
    Task SaveAsync(string order);
}

public class Functions(IDatabase db)
{
    public Task Save([QueueTrigger("orders")] string order) => db.SaveAsync(order);
}

internal sealed class Database : IDatabase
{
    public ConcurrentDictionary<string, bool> Saved { get; } = [];

    public Task SaveAsync(string order) => Task.FromResult(Saved[order] = true);
}
