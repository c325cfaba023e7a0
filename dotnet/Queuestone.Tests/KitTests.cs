using System.Text.Json.Nodes;
using Amazon.Runtime;
using Amazon.SQS;
using Azure;
using static Queuestone.Tests.Support;

namespace Queuestone.Tests;

public class KitTests
{
    [Fact]
    public async Task ATraceSaysWhatItLeftOutAndARunCountsTheEndOfADelay()
    {
        await using var emulator = await StartWithOrdersAsync("order 41");
        await emulator.SeedAsync(new { queues = new { orders = new { messages = new[] { new { text = "order 42", delay = "1m" } } } } });
        Assert.Equal(1, (await emulator.Clock.RunAsync(TimeSpan.FromMinutes(2))).Appeared);
        var traces = await emulator.TraceAsync("order", limit: 1);
        Assert.Equal("order 42", Assert.Single(traces.Messages).Text);
        Assert.Equal(["start", "limit"], traces.Gaps.Select(gap => gap.Kind));
    }

    [Fact]
    public async Task ALateDeleteShowsInTheTraceTheFindingsAndTheLog()
    {
        await using var emulator = await StartWithOrdersAsync("order 42");
        await emulator.Clock.FreezeAsync();
        var queue = emulator.Orders();
        var message = (await queue.ReceiveMessageAsync()).Value;
        var next = await emulator.Clock.NextAsync();
        Assert.Equal(("lapsed", TimeSpan.FromSeconds(30), message.MessageId), (next!.Type, next.In, next.MessageId));
        Assert.Equal(1, (await emulator.Clock.RunAsync(TimeSpan.FromSeconds(31), TimeSpan.FromMilliseconds(1))).Lapsed);
        await queue.ReceiveMessageAsync();
        await Assert.ThrowsAsync<RequestFailedException>(() => queue.DeleteMessageAsync(message.MessageId, message.PopReceipt));

        var events = Assert.Single((await emulator.TraceAsync("order 42")).Messages).Events;
        Assert.Equal(["sent", "received", "lapsed", "received", "refused"], events.Select(one => one.Type));
        Assert.Equal(TimeSpan.FromSeconds(30), events[1].Hidden);
        Assert.Equal([message.MessageId], Assert.Single(await emulator.FindingsAsync(), one => one.Kind == "late-delete").MessageIds);
        Assert.Equal("DeleteMessage", Assert.Single(await emulator.RequestsAsync(new(Refused: true))).Operation);
        Assert.Equal(2, (await emulator.TransactionsAsync()).Operations["GetMessages"].Count);
        Assert.Contains("order 42", await emulator.PostmortemAsync());
    }

    [Fact]
    public async Task TheClockMovesFreezesAndGoesBack()
    {
        await using var emulator = await StartWithOrdersAsync("brief", new() { Text = "lasting", Ttl = Timeout.InfiniteTimeSpan });
        Assert.True((await emulator.Clock.FreezeAsync()).Frozen);
        Assert.Equal(new QueueExpiries("orders", 1), Assert.Single((await emulator.Clock.AdvanceToNextAsync()).Expired.Queues));
        Assert.Null(await emulator.Clock.NextAsync());
        Assert.InRange((await emulator.Clock.ResumeAsync()).Offset.TotalDays, 6.9, 7);
        await emulator.Clock.ToRealTimeAsync();
        Assert.Equal(TimeSpan.Zero, (await emulator.Clock.GetAsync()).Offset);
        Assert.Null(Assert.Single(await emulator.Queue("orders").MessagesAsync()).ExpiresAt);
    }

    [Fact]
    public async Task AQueueCanBeChangedBehindItsClientsBacks()
    {
        await using var emulator = await Emulator.StartAsync();
        var (orders, other) = (emulator.Queue("orders"), emulator.Queue("other"));
        await orders.CreateAsync(new { metadata = new { Owner = "shop" } });
        await other.CreateAsync();
        Assert.Equal(1500, await orders.SendAsync(Enumerable.Range(0, 1500).Select(number => (NewMessage)$"order {number}")));
        await orders.SendAsync(new NewMessage { Text = "a & b = ü?", Delay = TimeSpan.FromHours(1) });
        Assert.Equal("shop", (await emulator.Orders().GetPropertiesAsync()).Value.Metadata["Owner"]);
        Assert.Equal(1501, (await orders.MessagesAsync()).Count);

        var delayed = await orders.WaitForAsync(new("& b = ü?", MessageState.Delayed));
        await orders.EndLeaseAsync(delayed.Id);
        Assert.Equal(MessageState.Ready, (await orders.MessageAsync(delayed.Id)).State);
        Assert.Equal(1, await orders.MoveToAsync("other", new() { Ids = [delayed.Id] }));
        await other.DeleteMessageAsync(Assert.Single(await other.MessagesAsync()).Id);
        await other.WaitUntilDrainedAsync();
        await other.DeleteAsync();
        await orders.ClearAsync();
        Assert.Equal(new QueueCounts(0, 0, 0, 0), Assert.Single(await emulator.QueuesAsync()).Counts);
        await emulator.ResetAsync();
        Assert.Empty(await emulator.QueuesAsync());
    }

    [Fact]
    public async Task ASeedKeepsTheUsersNamesAndValues()
    {
        await using var emulator = await Emulator.StartAsync();
        var payload = new { OrderId = 42, Note = (string?)null, Wait = TimeSpan.FromSeconds(1) };
        object[] messages = [new NewMessage { Json = payload }, new { json = payload, delay = TimeSpan.FromMinutes(1) }];
        var queues = new Dictionary<string, object> { ["Big-Orders"] = new { attributes = new { VisibilityTimeout = 5 }, messages } };
        Assert.Equal(new SeedResult(1, 0, 2), await emulator.SeedAsync(new { sqs = new { queues } }));

        var stored = await emulator.Queue("Big-Orders").MessagesAsync();
        Assert.All(stored, message => Assert.Equal("""{"OrderId":42,"Note":null,"Wait":"00:00:01"}""", message.Text));
        Assert.Equal([MessageState.Ready, MessageState.Delayed], stored.Select(message => message.State));
        await using var copy = await Emulator.StartAsync();
        Assert.Equal(2, (await copy.SeedAsync(await emulator.ExportAsync())).Messages);
        Assert.Equal(1, (await copy.SeedAsync(JsonNode.Parse("""{"queues":["jobs"]}""")!, new(DryRun: true))).CreatedQueues);
        Assert.Single(await copy.QueuesAsync());
    }

    [Fact]
    public async Task AFaultRuleOutlastsTheRetriesOfOneCall()
    {
        await using var emulator = await StartWithOrdersAsync();
        var rule = await emulator.Faults.AddAsync(new() { Operation = "PutMessage", Error = "ServerBusy", Calls = 1 });
        await Assert.ThrowsAsync<RequestFailedException>(() => emulator.Orders().SendMessageAsync("a"));
        Assert.Equal(6, Assert.Single(await emulator.Faults.ListAsync()).Hits);
        await emulator.Faults.RemoveAsync(rule.Id);
        await emulator.Faults.AddAsync(new() { Reset = true, During = TimeSpan.FromMinutes(1) });
        await emulator.Faults.ClearAsync();
        Assert.Empty(await emulator.Faults.ListAsync());
    }

    [Fact]
    public async Task TheOtherServicesHaveSettings()
    {
        await using var emulator = await Emulator.StartAsync();
        var attributes = new Dictionary<string, SqsAttributeValue> { ["Kind"] = new("String", "gift") };
        await emulator.SeedAsync(new
        {
            sqs = new { queues = new { jobs = new { messages = new[] { new NewMessage { Text = "a", Attributes = attributes } } } } },
            beanstalkd = new { queues = new { jobs = new { messages = new[] { new NewMessage { Text = "b", Buried = true } } } } },
        });
        var settings = emulator.Sqs;
        using var sqs = new AmazonSQSClient(
            new BasicAWSCredentials(settings.AccessKeyId, settings.SecretAccessKey),
            new AmazonSQSConfig { ServiceURL = settings.Url, AuthenticationRegion = settings.Region });
        var url = emulator.Queue("jobs", new("sqs")).Url;
        Assert.Equal((await sqs.GetQueueUrlAsync("jobs")).QueueUrl, url);
        Assert.Equal(emulator.Orders().Uri, new Uri(emulator.Queue("orders").Url));
        Assert.Equal("a", Assert.Single((await sqs.ReceiveMessageAsync(url)).Messages).Body);
        Assert.Equal(attributes, Assert.Single(await emulator.Queue("jobs", new("sqs")).MessagesAsync()).Attributes);

        Assert.Equal(1, await emulator.Queue("jobs", new("beanstalkd")).KickAsync());
        using var socket = new System.Net.Sockets.TcpClient(emulator.Beanstalkd.Host, emulator.Beanstalkd.Port);
        await socket.GetStream().WriteAsync("use jobs\r\n"u8.ToArray());
        Assert.Equal("USING jobs", await new StreamReader(socket.GetStream()).ReadLineAsync());

        using var http = new HttpClient { DefaultRequestHeaders = { Authorization = new("OAuth", emulator.IronMq.Token) } };
        Assert.Contains("queues", await http.GetStringAsync($"{emulator.IronMq.Url}/3/projects/{emulator.IronMq.ProjectId}/queues"));
    }

    [Fact]
    public async Task QueuesAreToldApartWhateverTheirNames()
    {
        await using var emulator = await Emulator.StartAsync();
        foreach (var name in new[] { ".", "..", "@..", "a/b", "100%", "a+b" })
        {
            await emulator.Queue(name, new("ironmq")).CreateAsync();
            Assert.Equal(name, (await emulator.Queue(name).InfoAsync()).Name);
        }
    }

    [Fact]
    public async Task ASandboxIsNamedAfterItsTest()
    {
        await using var emulator = await Emulator.StartAsync();
        await using var other = await Emulator.StartAsync(name: "other");
        Assert.Equal(("KitTests.ASandboxIsNamedAfterItsTest", "other"), (emulator.Name, other.Name));
        var failure = await Assert.ThrowsAsync<ExploreException>(() => Emulator.ExploreAsync(run => throw new InvalidOperationException(run.Name)));
        Assert.StartsWith("KitTests.ASandboxIsNamedAfterItsTest: run ", failure.InnerException!.Message);
    }

    [Fact]
    public async Task AChangeThatGetsNoAnswerMayHaveHappened()
    {
        using var server = new System.Net.Sockets.TcpListener(System.Net.IPAddress.Loopback, 0);
        server.Start();
        var options = new ServerOptions { Url = new($"http://{server.LocalEndpoint}") };
        var starting = Emulator.StartAsync(options);
        using (var connection = await server.AcceptSocketAsync())
        {
            await connection.ReceiveAsync(new byte[65536]);
            connection.Send("HTTP/1.1"u8);
        }
        Assert.Contains("may have happened", (await Assert.ThrowsAsync<QueuestoneException>(() => starting)).Message);
        server.Stop();
        Assert.DoesNotContain("may have happened", (await Assert.ThrowsAsync<QueuestoneException>(() => Emulator.StartAsync(options))).Message);
    }

    [Fact]
    public async Task ErrorsNameTheirCause()
    {
        var emulator = await StartWithOrdersAsync("stuck");
        var missing = await Assert.ThrowsAsync<QueuestoneException>(() => emulator.Queue("nothing").CountsAsync());
        Assert.Equal(("NotFound", "no-such-queue"), (missing.Code, missing.Reason));
        var typo = await Assert.ThrowsAsync<QueuestoneException>(() => emulator.SeedAsync(new { queues = new { jobs = new { mesages = "a" } } }));
        Assert.Contains("mesages", typo.Message);
        await Assert.ThrowsAsync<ArgumentException>(() => emulator.SeedAsync("seed.yaml"));
        await Assert.ThrowsAsync<QueuestoneException>(() => emulator.Queue("orders").DeleteMessageAsync(""));
        var late = await Assert.ThrowsAsync<QueuestoneException>(() => emulator.Queue("orders").WaitUntilDrainedAsync(TimeSpan.FromMilliseconds(1)));
        Assert.Equal("Timeout", late.Code);
        Assert.Contains("stuck", late.Message);
        using var soon = new CancellationTokenSource(10);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => emulator.Queue("orders").WaitUntilDrainedAsync(Patience, soon.Token));
        var wrongPort = await Assert.ThrowsAsync<QueuestoneException>(() => Emulator.StartAsync(new ServerOptions { Url = new(emulator.Sqs.Url) }));
        Assert.Contains("main port", wrongPort.Message);

        await emulator.DisposeAsync();
        await emulator.DisposeAsync();
        Assert.Equal("no-such-sandbox", (await Assert.ThrowsAsync<QueuestoneException>(() => emulator.QueuesAsync())).Reason);
    }
}
