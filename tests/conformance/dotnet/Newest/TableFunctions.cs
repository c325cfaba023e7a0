using System.Globalization;
using Microsoft.Azure.WebJobs;

namespace Conformance;

/// <summary>The functions of trigger-table.ts, which has the same in JavaScript.</summary>
public static class TableFunctions
{
    public sealed record Order(string Region);

    [FunctionName("script")]
    public static async Task Script(
        [QueueTrigger("%InQueue%")] string text,
        long dequeueCount,
        [Queue("%OutQueue%")] IAsyncCollector<byte[]> output)
    {
        Console.WriteLine($"{text} {dequeueCount}");
        string[] words = text.Split(' ');
        switch (words[0])
        {
            case "fail" when dequeueCount <= int.Parse(words[1], CultureInfo.InvariantCulture):
                throw new InvalidOperationException(text);
            case "wait":
                await Task.Delay(int.Parse(words[1], CultureInfo.InvariantCulture));
                break;
            case "send":
                foreach (string word in words[1..])
                {
                    await output.AddAsync(System.Text.Encoding.UTF8.GetBytes(word));
                }
                break;
        }
    }

    [FunctionName("route")]
    public static Task Route([QueueTrigger("%InQueue%")] Order order, [Queue("out-{Region}")] IAsyncCollector<byte[]> output)
    {
        Console.WriteLine(order.Region);
        return output.AddAsync("routed"u8.ToArray());
    }
}
