using System.ComponentModel;
using System.Diagnostics;
using System.Security.Cryptography;

namespace Queuestone.Http;

/// <summary>Finds the server to use, or starts one that ends with this process.</summary>
internal static class SharedServer
{
    private const string Flags =
        "--stop-with-stdin --print-url --silent --in-memory --port 0 --sqs-port 0 --beanstalkd-port 0 --ironmq-port 0";

    private const string Remedy =
        "Install Node.js 20.19 or later, or set QUEUESTONE_URL to a running server, such as http://127.0.0.1:10001.";

    private static readonly object Starting = new();

    /// <summary>Keeps the server's standard input open, which the system closes even if this process is killed.</summary>
    private static Task<(Process Process, Api Api)>? own;

    public static async Task<Api> FindAsync(ServerOptions? options, CancellationToken cancellationToken)
    {
        if ((options?.Url?.OriginalString ?? Variable("QUEUESTONE_URL")) is { } url)
            return At(url, options?.Token ?? Variable("QUEUESTONE_TOKEN"), options?.CaFile ?? Variable("QUEUESTONE_CA_FILE"));
        return (await Own().WaitAsync(cancellationToken).ConfigureAwait(false)).Api;
    }

    private static Task<(Process Process, Api Api)> Own()
    {
        lock (Starting)
        {
            if (own is null || own.IsFaulted || (own.IsCompleted && own.Result.Process.HasExited)) own = Task.Run(StartAsync);
            return own;
        }
    }

    private static string? Variable(string name) =>
        Environment.GetEnvironmentVariable(name)?.Trim() is { Length: > 0 } value ? value : null;

    private static Api At(string url, string? token, string? caFile) =>
        Uri.TryCreate(url, UriKind.Absolute, out var parsed) && parsed.Scheme is "http" or "https"
            ? new Api(new Uri($"{parsed.Scheme}://{parsed.Authority}"), token, HttpClients.Trusting(caFile))
            : throw new QueuestoneException("InvalidInput", "The URL of Queuestone must look like http://127.0.0.1:10001.");

    private static async Task<(Process, Api)> StartAsync()
    {
        var token = RandomNumberGenerator.GetHexString(32);
        var process = Launch(token);
        var errors = process.StandardError.ReadToEndAsync();
        return await process.StandardOutput.ReadLineAsync() is { } url
            ? (process, At(url, token, null))
            : throw new QueuestoneException("Unreachable", $"Queuestone's server did not start. {Remedy} Node.js said:\n{await errors}");
    }

    private static Process Launch(string token)
    {
        var script = Path.Combine(AppContext.BaseDirectory, "queuestone-server", "queuestone.js");
        if (!File.Exists(script))
            throw new QueuestoneException("Unreachable", $"{script} is missing. The build puts it there, if the project uses the package's build assets.");
        var start = new ProcessStartInfo("node", [script, .. Flags.Split(' ')])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            CreateNoWindow = true,
        };
        // They are meant for another server.
        foreach (var name in start.Environment.Keys.Where(name => name.StartsWith("QUEUESTONE_", StringComparison.Ordinal)).ToList())
            start.Environment.Remove(name);
        start.Environment["QUEUESTONE_TOKEN"] = token;
        try
        {
            return Process.Start(start)!;
        }
        catch (Win32Exception error)
        {
            throw new QueuestoneException("Unreachable", $"Queuestone's server needs Node.js, and no `node` on the PATH could be run. {Remedy}", error);
        }
    }
}
