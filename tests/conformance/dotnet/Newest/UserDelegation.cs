using Azure.Storage.Queues;
using Azure.Storage.Queues.Models;
using Azure.Storage.Sas;

namespace Conformance;

/// <summary>The oldest SDK has no user delegation.</summary>
internal static class UserDelegation
{
    public static async Task Run(string url, string certificate, string token)
    {
        QueueServiceClient service = StorageQueues.WithToken(url, certificate, token);
        QueueClient queue = await service.CreateQueueAsync("orders");
        UserDelegationKey key = await service.GetUserDelegationKeyAsync(new QueueGetUserDelegationKeyOptions(StorageQueues.InAnHour));
        Uri signed = queue.GenerateUserDelegationSasUri(QueueSasPermissions.All, StorageQueues.InAnHour, key);
        await StorageQueues.RoundTrip(new QueueClient(signed, StorageQueues.Trusting(certificate)));
    }
}
