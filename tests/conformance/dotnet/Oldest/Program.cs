await Conformance.StorageQueues.Run(args);
