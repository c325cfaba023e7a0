using Conformance;

await (args switch
{
    ["delegation", var url, var certificate, var token] => UserDelegation.Run(url, certificate, token),
    ["trigger", .. var settings] => QueueTriggerHost.Run(typeof(QueueTriggerHost), settings),
    ["table", .. var settings] => QueueTriggerHost.Run(typeof(TableFunctions), settings),
    ["orleans", var connectionString] => OrleansStreams.Run(connectionString),
    ["sqs", var url, var keyId, var secret] => Sqs.Run(url, keyId, secret),
    _ => StorageQueues.Run(args),
});
