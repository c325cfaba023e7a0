using Microsoft.Azure.WebJobs;
using Microsoft.Extensions.Azure;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

namespace Conformance;

/// <summary>The trigger that Azure Functions uses. It prints each run of its function, and shuts down when its input ends.</summary>
public static class QueueTriggerHost
{
    public static async Task Process([QueueTrigger("orders")] string text, long dequeueCount, CancellationToken shutdown)
    {
        Console.WriteLine($"{text} {dequeueCount}");
        if (text is "finish at shutdown" or "give up at shutdown")
        {
            await Task.Delay(Timeout.Infinite, shutdown).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }
        if (text is "fail" or "give up at once" or "give up at shutdown")
        {
            throw new InvalidOperationException(text);
        }
    }

    /// <param name="functions">The class whose functions run.</param>
    /// <param name="settings">Each is NAME=VALUE: AzureWebJobsStorage, or one of the trigger's options.</param>
    internal static async Task Run(Type functions, string[] settings)
    {
        IConfiguration given = new ConfigurationBuilder().AddCommandLine(settings).Build();
        using IHost host = new HostBuilder()
            .ConfigureWebJobs(jobs => jobs.AddAzureStorageQueues(options =>
            {
                options.MaxPollingInterval = TimeSpan.FromMilliseconds(200);
                given.Bind(options);
            }))
            .ConfigureAppConfiguration(configuration => configuration.AddConfiguration(given))
            .ConfigureServices(services => services.AddSingleton<ITypeLocator>(new OneType(functions)).AddAzureClients(clients =>
                clients.ConfigureDefaults(options => options.Retry.Delay = TimeSpan.Zero)))
            .Build();
        await host.StartAsync();
        await Console.In.ReadToEndAsync();
        await host.StopAsync();
    }

    private sealed class OneType(Type type) : ITypeLocator
    {
        public IReadOnlyList<Type> GetTypes() => [type];
    }
}
