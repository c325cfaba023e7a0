using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using Azure.Core;
using Azure.Core.Pipeline;
using Azure.Storage;
using Azure.Storage.Queues;
using Azure.Storage.Queues.Models;
using Azure.Storage.Sas;

namespace Conformance;

/// <summary>What both the oldest and the newest Azure.Storage.Queues can do.</summary>
internal static class StorageQueues
{
    private const string Text = "<a & \"b\"> é 😀\n+/=";

    public static DateTimeOffset InAnHour => DateTimeOffset.UtcNow.AddHours(1);

    public static Task Run(string[] args) => args switch
    {
        ["operations", var connectionString] => Operations(new QueueServiceClient(connectionString)),
        ["sas", var connectionString] => Sas(new QueueServiceClient(connectionString)),
        ["secondary", var url, var key] => Secondary(url, key),
        ["token", var url, var certificate, var token] => Token(url, certificate, token),
        ["host", var connectionString, var port] => ByHostName(connectionString, int.Parse(port)),
        ["send", var connectionString] => new QueueClient(connectionString, "orders").SendMessageAsync("order 42"),
        _ => throw new ArgumentException("There is no such scenario."),
    };

    public static QueueServiceClient WithToken(string url, string certificate, string token) =>
        new(new Uri(url), DelegatedTokenCredential.Create((_, _) => new AccessToken(token, InAnHour)), Trusting(certificate));

    public static QueueClientOptions Trusting(string certificate)
    {
        var policy = new X509ChainPolicy
        {
            TrustMode = X509ChainTrustMode.CustomRootTrust,
            RevocationMode = X509RevocationMode.NoCheck,
            CustomTrustStore = { X509Certificate2.CreateFromPem(certificate) },
        };
        return Through(new SocketsHttpHandler { SslOptions = { CertificateChainPolicy = policy } });
    }

    public static async Task RoundTrip(QueueClient queue)
    {
        await queue.SendMessageAsync(Text);
        Check.Equal(Text, (await queue.PeekMessageAsync()).Value.MessageText);
        QueueMessage message = await queue.ReceiveMessageAsync();
        UpdateReceipt receipt = await queue.UpdateMessageAsync(message.MessageId, message.PopReceipt, "changed");
        await queue.DeleteMessageAsync(message.MessageId, receipt.PopReceipt);
        Check.Equal(0, (await queue.GetPropertiesAsync()).Value.ApproximateMessagesCount);
    }

    private static async Task Operations(QueueServiceClient service)
    {
        await Queues(service);
        await Messages(await service.CreateQueueAsync("messages"));
        await Properties(service);
    }

    private static async Task Queues(QueueServiceClient service)
    {
        QueueClient queue = service.GetQueueClient("list-a");
        Check.Equal(false, (await queue.ExistsAsync()).Value);
        // Culture-aware and ordinal order differ for these names, and the signature depends on it.
        var metadata = new Dictionary<string, string> { ["a_b"] = "1", ["a1"] = "2", ["Ab"] = "x  y" };
        await queue.CreateAsync(metadata);
        Check.Equal(null, await queue.CreateIfNotExistsAsync(metadata));
        await Check.Refused("QueueAlreadyExists", () => queue.CreateAsync());
        Check.Equal("x  y", (await queue.GetPropertiesAsync()).Value.Metadata["Ab"]);
        await queue.SetMetadataAsync(new Dictionary<string, string> { ["team"] = "shop" });

        await service.CreateQueueAsync("list-b");
        await service.CreateQueueAsync("other");
        var pages = service.GetQueues(QueueTraits.Metadata, "list-").AsPages(pageSizeHint: 1).ToList();
        Check.Equal("list-a list-b", string.Join(' ', pages.Select(page => page.Values.Single().Name)));
        Check.Equal("shop", pages[0].Values[0].Metadata["team"]);

        await service.DeleteQueueAsync("list-a");
        Check.Equal(false, (await queue.DeleteIfExistsAsync()).Value);
        await Check.Refused("QueueNotFound", () => queue.SendMessageAsync("a"));
    }

    private static async Task Messages(QueueClient queue)
    {
        await RoundTrip(queue);
        Check.Equal(null, (await queue.ReceiveMessageAsync()).Value);

        SendReceipt lasting = await queue.SendMessageAsync("lasting", timeToLive: TimeSpan.FromSeconds(-1));
        Check.Equal(9999, lasting.ExpirationTime.Year);
        SendReceipt delayed = await queue.SendMessageAsync("delayed", TimeSpan.FromHours(1));
        Check.Equal(TimeSpan.FromHours(1), delayed.TimeNextVisible - delayed.InsertionTime);

        QueueMessage message = (await queue.ReceiveMessagesAsync(32, TimeSpan.FromMinutes(1))).Value.Single();
        Check.Equal((lasting.MessageId, 1L), (message.MessageId, message.DequeueCount));
        await queue.UpdateMessageAsync(message.MessageId, message.PopReceipt, visibilityTimeout: TimeSpan.Zero);
        Check.Equal("lasting", (await queue.PeekMessagesAsync(32)).Value.Single().MessageText);
        await Check.Refused("MessageNotFound", () => queue.DeleteMessageAsync(message.MessageId, message.PopReceipt));
        await Check.Refused("RequestBodyTooLarge", () => queue.SendMessageAsync(new string('a', 65537)));

        await queue.ClearMessagesAsync();
        await queue.SendMessageAsync("");
        Check.Equal("", (await queue.ReceiveMessageAsync()).Value.MessageText);
    }

    private static async Task Properties(QueueServiceClient service)
    {
        QueueServiceProperties properties = await service.GetPropertiesAsync();
        properties.Logging.Read = true;
        properties.Cors.Add(new QueueCorsRule
        {
            AllowedOrigins = "http://localhost:3000",
            AllowedMethods = "GET,PUT",
            AllowedHeaders = "*",
            ExposedHeaders = "*",
            MaxAgeInSeconds = 60,
        });
        await service.SetPropertiesAsync(properties);
        properties = await service.GetPropertiesAsync();
        Check.Equal((true, "GET,PUT"), (properties.Logging.Read, properties.Cors.Single().AllowedMethods));
    }

    private static async Task Secondary(string url, string key)
    {
        var service = new QueueServiceClient(new Uri($"{url}-secondary"), new StorageSharedKeyCredential("devstoreaccount1", key));
        Check.Equal(QueueGeoReplicationStatus.Live, (await service.GetStatisticsAsync()).Value.GeoReplication.Status);
        await Check.Refused("InsufficientAccountPermissions", () => service.CreateQueueAsync("orders"));
    }

    private static async Task Sas(QueueServiceClient service)
    {
        Uri account = service.GenerateAccountSasUri(AccountSasPermissions.All, InAnHour, AccountSasResourceTypes.All);
        await RoundTrip(await new QueueServiceClient(account).CreateQueueAsync("orders"));

        QueueClient queue = service.GetQueueClient("orders");
        await RoundTrip(new QueueClient(queue.GenerateSasUri(QueueSasPermissions.All, InAnHour)));
        var reader = new QueueClient(queue.GenerateSasUri(QueueSasPermissions.Read, InAnHour));
        await Check.Refused("AuthorizationPermissionMismatch", () => reader.SendMessageAsync("a"));
        var late = new QueueClient(queue.GenerateSasUri(QueueSasPermissions.All, InAnHour.AddHours(-2)));
        await Check.Refused("AuthenticationFailed", () => late.PeekMessageAsync());

        var policy = new QueueAccessPolicy { Permissions = "raup", ExpiresOn = InAnHour };
        await queue.SetAccessPolicyAsync([new QueueSignedIdentifier { Id = "workers", AccessPolicy = policy }]);
        Check.Equal("raup", (await queue.GetAccessPolicyAsync()).Value.Single().AccessPolicy.Permissions);
        await RoundTrip(new QueueClient(queue.GenerateSasUri(new QueueSasBuilder { QueueName = "orders", Identifier = "workers" })));
    }

    private static async Task Token(string url, string certificate, string token)
    {
        await RoundTrip(await WithToken(url, certificate, token).CreateQueueAsync("orders"));
        await Check.Refused("InvalidAuthenticationInfo", () => WithToken(url, certificate, "wrong").CreateQueueAsync("other"));
    }

    /// <summary>Whatever host and port the string names, it connects to this port on loopback, as a container's network would.</summary>
    private static async Task ByHostName(string connectionString, int port)
    {
        var handler = new SocketsHttpHandler
        {
            UseProxy = false,
            ConnectCallback = async (_, cancellation) =>
            {
                var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
                await socket.ConnectAsync(IPAddress.Loopback, port, cancellation);
                return new NetworkStream(socket, ownsSocket: true);
            },
        };
        var queue = new QueueClient(connectionString, "orders", Through(handler));
        await queue.CreateAsync();
        await RoundTrip(queue);
    }

    private static QueueClientOptions Through(HttpMessageHandler handler) => new() { Transport = new HttpClientTransport(handler) };
}
