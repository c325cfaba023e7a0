using Azure.Core;
using Azure.Core.Pipeline;
using Microsoft.Extensions.DependencyInjection;

namespace Queuestone;

/// <summary>
/// Ends the queue trigger's pause after each poll, as the trigger does itself when a function writes to that queue. It is
/// for searches only: there the server holds a poll until its turn, and elsewhere the trigger would spin.
/// </summary>
internal sealed class TriggerWaker(IServiceCollection registered, IServiceProvider services) : HttpPipelineSynchronousPolicy
{
    public override void OnSendingRequest(HttpMessage message)
    {
        if (message.Request.Method != RequestMethod.Get || message.Request.Uri.Path.Split('/') is not [.., var queue, "messages"]) return;
        // The class is internal. If a later version has none, the trigger only keeps its pauses.
        foreach (var watcher in registered.Select(one => one.ServiceType).Where(type => type.Name == "SharedQueueWatcher"))
            watcher.GetMethod("Notify", [typeof(string)])?.Invoke(services.GetRequiredService(watcher), [queue]);
    }
}
