using System.Collections.Concurrent;
using Azure.Storage.Queues;
using Microsoft.Azure.WebJobs;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

namespace Queuestone.Tests;

public interface IPayments
{
    Task ChargeAsync(string order);

    Task ChargeOnceAsync(string order);
}

internal sealed class FakePayments : IPayments
{
    public ConcurrentQueue<string> Charges { get; } = [];

    public Task ChargeAsync(string order)
    {
        Charges.Enqueue(order);
        return Task.CompletedTask;
    }

    public Task ChargeOnceAsync(string order)
    {
        lock (Charges) return Charges.Contains(order) ? Task.CompletedTask : ChargeAsync(order);
    }
}

internal static class Support
{
    /// <summary>Far beyond what anything takes, even on a busy machine.</summary>
    public static readonly TimeSpan Patience = TimeSpan.FromMinutes(1);

    public static QueueClient Orders(this ClientSettings settings) => new(settings.ConnectionString, "orders", settings.CreateClientOptions());

    public static Task SeedOrdersAsync(this Emulator emulator, params NewMessage[] messages) =>
        emulator.SeedAsync(new { queues = new { orders = new { messages } } });

    public static NewMessage InBase64(string text) => new() { Text = text, Base64 = true };

    public static async Task<Emulator> StartWithOrdersAsync(params NewMessage[] messages)
    {
        var emulator = await Emulator.StartAsync();
        await emulator.SeedOrdersAsync(messages);
        return emulator;
    }

    public static async Task ConsumeAsync(this Worker worker, Func<string, Task> handle)
    {
        var queue = worker.Orders();
        while (!worker.Stopping.IsCancellationRequested)
        {
            foreach (var message in (await queue.ReceiveMessagesAsync(1)).Value)
            {
                await handle(message.MessageText);
                await queue.DeleteMessageAsync(message.MessageId, message.PopReceipt);
            }
        }
    }

    /// <summary>Microsoft's queue trigger with its default settings, for the functions of one class.</summary>
    public static IHostBuilder TriggerHost<TFunctions>(IPayments payments) => new HostBuilder()
        .ConfigureWebJobs(jobs => jobs.AddAzureStorageQueues())
        .ConfigureServices(services => services.AddSingleton(payments).AddSingleton<ITypeLocator>(new OnlyType(typeof(TFunctions))));

    private sealed class OnlyType(Type type) : ITypeLocator
    {
        public IReadOnlyList<Type> GetTypes() => [type];
    }
}

public class Charging(IPayments payments)
{
    public Task Charge([QueueTrigger("orders")] string order) => payments.ChargeAsync(order);
}

public class ChargingOnce(IPayments payments)
{
    public Task Charge([QueueTrigger("orders")] string order) => payments.ChargeOnceAsync(order);
}

public class Failing(IPayments payments)
{
    public async Task Charge([QueueTrigger("orders")] string order)
    {
        await payments.ChargeAsync(order);
        throw new InvalidOperationException("The card was declined.");
    }
}
