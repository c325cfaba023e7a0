using System.Reflection;
using System.Runtime.ExceptionServices;
using Microsoft.Extensions.DependencyInjection;

namespace Queuestone;

/// <summary>What a host of the WebJobs SDK, and so of the queue trigger, needs in order to run as a worker.</summary>
internal static class WebJobs
{
    private static readonly Type? ExceptionHandler =
        Type.GetType("Microsoft.Azure.WebJobs.Host.Timers.IWebJobsExceptionHandler, Microsoft.Azure.WebJobs.Host");

    public static Dictionary<string, string?> SettingsFor(Worker worker) => new()
    {
        ["AzureWebJobsStorage"] = worker.ConnectionString,
        // It reads this one first, and the machine may have one for a real account.
        ["ConnectionStrings:AzureWebJobsStorage"] = worker.ConnectionString,
        // The least that it takes. Its pauses are in real time, and by default grow to a minute.
        ["AzureWebJobs:Extensions:Queues:MaxPollingInterval"] = "00:00:00.1",
    };

    public static bool IsIn(IServiceProvider services) => ExceptionHandler is not null && services.GetService(ExceptionHandler) is not null;

    /// <summary>The SDK's own handler throws the error again on a new thread, which ends the process.</summary>
    public static void HandleFatalErrors(IServiceCollection services, Action<Exception> crash)
    {
        if (ExceptionHandler is null) return;
        var handler = (Handler)DispatchProxy.Create(ExceptionHandler, typeof(Handler));
        handler.Crash = crash;
        services.AddSingleton(ExceptionHandler, handler);
    }

    /// <summary>Both of its methods, for a timeout and for an unhandled error, take the error first.</summary>
    internal class Handler : DispatchProxy
    {
        public Action<Exception> Crash { get; set; } = null!;

        protected override object Invoke(MethodInfo? method, object?[]? args)
        {
            Crash(((ExceptionDispatchInfo)args![0]!).SourceException);
            return Task.CompletedTask;
        }
    }
}
