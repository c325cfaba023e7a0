using System.Reflection;
using Azure.Core;
using Azure.Storage.Queues;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.DependencyInjection.Extensions;
using Microsoft.Extensions.Hosting;

namespace Queuestone;

/// <summary>Fits a host to run as a worker. Libraries that it may not use are found by name, so that the package needs none of them.</summary>
internal static class HostSettings
{
    private const string AzureClients = "Microsoft.Extensions.Azure.AzureClientServiceCollectionExtensions, Microsoft.Extensions.Azure";

    public static IHostBuilder Apply(IHostBuilder builder, Worker worker, Action<Exception> crash) => builder
        .ConfigureAppConfiguration((_, configuration) => configuration.AddInMemoryCollection(WebJobs.SettingsFor(worker)))
        .ConfigureServices((_, services) =>
        {
            services.Replace(ServiceDescriptor.Singleton<IHostLifetime, NoLifetime>());
            ConfigureQueueClients(services, worker);
            WebJobs.HandleFatalErrors(services, crash);
        });

    /// <summary>As <c>AddAzureClients(clients => clients.ConfigureDefaults(...))</c>, which the queue trigger also follows.</summary>
    private static void ConfigureQueueClients(IServiceCollection services, Worker worker)
    {
        Action<ClientOptions, IServiceProvider> configure = (options, provider) =>
        {
            if (options is not QueueClientOptions) return;
            worker.Configure(options);
            if (worker.IsExplored) options.AddPolicy(new TriggerWaker(services, provider), HttpPipelinePosition.PerCall);
        };
        Action<object> addDefaults = clients => clients.GetType().GetMethod("ConfigureDefaults", [configure.GetType()])!.Invoke(clients, [configure]);
        Type.GetType(AzureClients)?.InvokeMember("AddAzureClients", BindingFlags.InvokeMethod, null, null, [services, addDefaults], null);
    }

    /// <summary>The default one would catch the signals that are meant to end the test's process.</summary>
    private sealed class NoLifetime : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
