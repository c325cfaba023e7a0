using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

namespace Queuestone;

/// <summary>Runs a host or a hosted service until its worker is to stop. A background service's error is thrown, as the worker's crash.</summary>
internal static class Hosting
{
    public static async Task RunAsync(IHost host, CancellationToken stopping)
    {
        try
        {
            await host.StartAsync(stopping);
            var lifetime = host.Services.GetRequiredService<IHostApplicationLifetime>();
            var services = host.Services.GetServices<IHostedService>().OfType<BackgroundService>().ToList();
            using var either = CancellationTokenSource.CreateLinkedTokenSource(stopping, lifetime.ApplicationStopping);
            await StopWhenCancelled(() => host.StopAsync(), either.Token);
            foreach (var service in services.Where(one => one.ExecuteTask is { IsFaulted: true })) await service.ExecuteTask!;
        }
        finally
        {
            if (host is IAsyncDisposable disposable) await disposable.DisposeAsync();
            else host.Dispose();
        }
    }

    public static async Task RunAsync(IHostedService service, CancellationToken stopping)
    {
        await service.StartAsync(CancellationToken.None);
        var stopped = StopWhenCancelled(() => service.StopAsync(CancellationToken.None), stopping);
        if (service is BackgroundService { ExecuteTask: { } executing })
        {
            await Task.WhenAny(executing);
            // Once it is to stop, its StopAsync may still have work to do.
            if (stopping.IsCancellationRequested) await stopped;
            await executing;
            return;
        }
        await stopped;
    }

    /// <summary>It begins in the token's callback, so that it has begun before the server lets the worker's call go on.</summary>
    private static Task StopWhenCancelled(Func<Task> stop, CancellationToken token)
    {
        var begun = new TaskCompletionSource<Task>(TaskCreationOptions.RunContinuationsAsynchronously);
        token.Register(() => begun.SetResult(stop()));
        return begun.Task.Unwrap();
    }
}
