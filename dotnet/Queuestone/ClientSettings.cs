using System.Text.Json.Nodes;
using Azure.Core;
using Azure.Core.Pipeline;
using Azure.Storage.Queues;
using Queuestone.Http;

namespace Queuestone;

/// <summary>What each service's clients need to reach a sandbox, or to be known as one worker in it.</summary>
public abstract class ClientSettings
{
    private readonly Api api;
    private readonly JsonNode info;

    private protected ClientSettings(Api api, JsonNode info)
    {
        this.api = api;
        this.info = info;
    }

    /// <summary>For Azure's clients.</summary>
    public string ConnectionString => (string)info["connectionString"]!;

    /// <summary>Follows the sandbox's message time, timers included.</summary>
    public abstract TimeProvider TimeProvider { get; }

    public SqsSettings Sqs => new(
        UrlOf("sqs"),
        "us-east-1",
        (string)Part("sqs")["accountId"]!,
        (string)Part("sqs")["credentials"]!["accessKeyId"]!,
        (string)Part("sqs")["credentials"]!["secretAccessKey"]!);

    public BeanstalkdSettings Beanstalkd =>
        new((string?)Part("beanstalkd")["host"] ?? api.Origin.IdnHost, (int)Part("beanstalkd")["port"]!);

    public IronMqSettings IronMq =>
        new(UrlOf("ironmq"), (string)Part("ironmq")["projectId"]!, (string)Part("ironmq")["token"]!);

    /// <summary>For Azure's clients: their usual attempts without the waits between them, and no proxy.</summary>
    public QueueClientOptions CreateClientOptions()
    {
        var options = new QueueClientOptions();
        Configure(options);
        return options;
    }

    internal void Configure(ClientOptions options)
    {
        options.Retry.Delay = TimeSpan.Zero;
        options.Transport = new HttpClientTransport(api.Http);
    }

    private string UrlOf(string protocol) => $"{api.Origin.Scheme}://{api.Origin.Host}:{Part(protocol)["port"]}";

    private JsonNode Part(string protocol) => info[protocol]
        ?? throw new QueuestoneException("Conflict", $"{protocol} is off. Start the server with --{protocol}-port.") { Reason = "protocol-off" };
}

public sealed record SqsSettings(string Url, string Region, string AccountId, string AccessKeyId, string SecretAccessKey);

public sealed record BeanstalkdSettings(string Host, int Port);

public sealed record IronMqSettings(string Url, string ProjectId, string Token);
