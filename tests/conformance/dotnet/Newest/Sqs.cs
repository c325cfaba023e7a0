using Amazon.Runtime;
using Amazon.SQS;
using Amazon.SQS.Model;

namespace Conformance;

/// <summary>The SDK itself checks the MD5 of each body and of its attributes.</summary>
internal static class Sqs
{
    private const string Text = "<a & \"b\"> é 😀\n+/=";

    public static async Task Run(string url, string keyId, string secret)
    {
        var config = new AmazonSQSConfig { ServiceURL = url, AuthenticationRegion = "us-east-1" };
        using var sqs = new AmazonSQSClient(new BasicAWSCredentials(keyId, secret), config);
        await Queues(sqs);
        await Messages(sqs);
        await FifoBatches(sqs);
        await DeadLetters(sqs);

        using var stranger = new AmazonSQSClient(new BasicAWSCredentials(keyId, "wrong"), config);
        Check.Equal("SignatureDoesNotMatch", (await Check.Throws<AmazonSQSException>(() => stranger.ListQueuesAsync(""))).ErrorCode);
    }

    private static async Task Queues(AmazonSQSClient sqs)
    {
        string queue = await Create(sqs, "settings", []);
        Check.Equal(queue, (await sqs.GetQueueUrlAsync("settings")).QueueUrl);
        Check.Equal(queue, (await sqs.ListQueuesAsync("set")).QueueUrls.Single());
        await sqs.SetQueueAttributesAsync(queue, new() { ["VisibilityTimeout"] = "60" });
        Check.Equal(60, (await sqs.GetQueueAttributesAsync(queue, ["All"])).VisibilityTimeout);
        await Check.Throws<QueueNameExistsException>(() => Create(sqs, "settings", new() { ["VisibilityTimeout"] = "1" }));

        await sqs.TagQueueAsync(new() { QueueUrl = queue, Tags = new() { ["team"] = "shop", ["old"] = "yes" } });
        await sqs.UntagQueueAsync(new() { QueueUrl = queue, TagKeys = ["old"] });
        Check.Equal("shop", (await sqs.ListQueueTagsAsync(new() { QueueUrl = queue })).Tags.Single().Value);
        await sqs.AddPermissionAsync(queue, "senders", ["111122223333"], ["SendMessage"]);
        Check.Equal(true, (await sqs.GetQueueAttributesAsync(queue, ["Policy"])).Policy.Contains("senders"));
        await sqs.RemovePermissionAsync(queue, "senders");

        await sqs.PurgeQueueAsync(queue);
        await sqs.DeleteQueueAsync(queue);
        await Check.Throws<QueueDoesNotExistException>(() => sqs.GetQueueUrlAsync("settings"));
    }

    private static async Task Messages(AmazonSQSClient sqs)
    {
        string queue = await Create(sqs, "jobs", []);
        Task<List<Message>> longPoll = Receive(sqs, queue, waitSeconds: 20);
        await sqs.SendMessageAsync(new SendMessageRequest(queue, Text)
        {
            MessageAttributes = new()
            {
                ["kind"] = new() { DataType = "String", StringValue = "é" },
                ["Size"] = new() { DataType = "Number", StringValue = "5" },
                ["bytes"] = new() { DataType = "Binary", BinaryValue = new MemoryStream([0, 255]) },
            },
        });
        Message message = (await longPoll).Single();
        Check.Equal((Text, 3), (message.Body, message.MessageAttributes.Count));

        await sqs.ChangeMessageVisibilityAsync(queue, message.ReceiptHandle, 0);
        message = (await Receive(sqs, queue)).Single();
        Check.Equal("2", message.Attributes["ApproximateReceiveCount"]);
        await sqs.DeleteMessageAsync(queue, message.ReceiptHandle);
        await Check.Throws<ReceiptHandleIsInvalidException>(() => sqs.DeleteMessageAsync(queue, "wrong"));
    }

    private static async Task FifoBatches(AmazonSQSClient sqs)
    {
        string queue = await Create(sqs, "jobs.fifo", new() { ["FifoQueue"] = "true", ["ContentBasedDeduplication"] = "true" });
        string[] bodies = ["a", "b", "a"];
        await sqs.SendMessageBatchAsync(queue, [.. bodies.Select((body, index) => new SendMessageBatchRequestEntry($"{index}", body) { MessageGroupId = "g" })]);
        List<Message> messages = await Receive(sqs, queue);
        Check.Equal("ab", string.Concat(messages.Select(message => message.Body)));

        var renewed = await sqs.ChangeMessageVisibilityBatchAsync(queue, [new("a", messages[0].ReceiptHandle) { VisibilityTimeout = 60 }]);
        Check.Equal("a", renewed.Successful.Single().Id);
        var deleted = await sqs.DeleteMessageBatchAsync(queue, [new("a", messages[0].ReceiptHandle), new("b", "wrong")]);
        Check.Equal(("a", "b"), (deleted.Successful.Single().Id, deleted.Failed.Single().Id));
    }

    private static async Task DeadLetters(AmazonSQSClient sqs)
    {
        string dead = await Create(sqs, "dead", []);
        string arn = (await sqs.GetQueueAttributesAsync(dead, ["QueueArn"])).QueueARN;
        string policy = $$"""{"deadLetterTargetArn":"{{arn}}","maxReceiveCount":1}""";
        string source = await Create(sqs, "source", new() { ["RedrivePolicy"] = policy, ["VisibilityTimeout"] = "0" });
        Check.Equal(source, (await sqs.ListDeadLetterSourceQueuesAsync(new() { QueueUrl = dead })).QueueUrls.Single());
        await sqs.SendMessageAsync(source, "a");
        Check.Equal((1, 0), ((await Receive(sqs, source)).Count, (await Receive(sqs, source)).Count));

        await sqs.StartMessageMoveTaskAsync(new() { SourceArn = arn });
        Check.Equal("a", (await Receive(sqs, source, waitSeconds: 20)).Single().Body);
        Check.Equal(arn, (await sqs.ListMessageMoveTasksAsync(new() { SourceArn = arn })).Results.Single().SourceArn);
        var refusal = await Check.Throws<AmazonSQSException>(() => sqs.CancelMessageMoveTaskAsync(new() { TaskHandle = "wrong" }));
        Check.Equal("Value for parameter TaskHandle is invalid.", refusal.Message);
    }

    private static async Task<string> Create(AmazonSQSClient sqs, string name, Dictionary<string, string> attributes) =>
        (await sqs.CreateQueueAsync(new CreateQueueRequest(name) { Attributes = attributes })).QueueUrl;

    private static async Task<List<Message>> Receive(AmazonSQSClient sqs, string queue, int waitSeconds = 0)
    {
        var request = new ReceiveMessageRequest(queue)
        {
            MaxNumberOfMessages = 10,
            WaitTimeSeconds = waitSeconds,
            MessageAttributeNames = ["All"],
            MessageSystemAttributeNames = ["All"],
        };
        return (await sqs.ReceiveMessageAsync(request)).Messages ?? [];
    }
}
