using System.Threading.Channels;
using Azure.Storage.Queues;
using Microsoft.Extensions.Options;
using Orleans.Configuration;
using Orleans.Streams;
using Orleans.TestingHost;

namespace Conformance;

internal static class OrleansStreams
{
    public static async Task Run(string connectionString)
    {
        void UseQueues(OptionsBuilder<AzureQueueOptions> builder) => builder.Configure(options =>
        {
            options.QueueServiceClient = new QueueServiceClient(connectionString);
            options.QueueNames = ["stream-0", "stream-1"];
        });

        var builder = new InProcessTestClusterBuilder(initialSilosCount: 1);
        builder.Options.ConfigureFileLogging = false;
        builder.ConfigureSilo((_, silo) => silo.AddMemoryGrainStorage("PubSubStore").AddAzureQueueStreams("queues", UseQueues));
        builder.ConfigureClient(client => client.AddAzureQueueStreams("queues", UseQueues));
        await using InProcessTestCluster cluster = builder.Build();
        await cluster.DeployAsync();

        var arrived = Channel.CreateUnbounded<int>();
        IAsyncStream<int> stream = cluster.Client.GetStreamProvider("queues").GetStream<int>("orders", "shop");
        await stream.SubscribeAsync((number, _) => arrived.Writer.WriteAsync(number).AsTask());
        int[] numbers = [.. Enumerable.Range(1, 50)];
        foreach (int number in numbers)
        {
            await stream.OnNextAsync(number);
        }
        foreach (int number in numbers)
        {
            Check.Equal(number, await arrived.Reader.ReadAsync().AsTask().WaitAsync(TimeSpan.FromMinutes(1)));
        }
        Console.WriteLine("delivered");
        // The silo deletes them a little later, so the test says when to stop.
        await Console.In.ReadToEndAsync();
    }
}
