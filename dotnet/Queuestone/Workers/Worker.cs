using System.Text.Json.Nodes;
using Microsoft.Extensions.Hosting;

namespace Queuestone;

/// <summary>One start of a worker. The server knows its queue calls by its client settings.</summary>
public sealed class Worker : ClientSettings
{
    private readonly WorkerStart start;
    private readonly Steps steps;

    internal Worker(WorkerStart start, JsonNode info, TimeProvider time) : base(start.Api, info)
    {
        this.start = start;
        steps = new Steps(start);
        Name = (string)info["name"]!;
        TimeProvider = time;
    }

    /// <summary>Such as "worker 1". It stays the same across restarts.</summary>
    public string Name { get; }

    /// <summary>Cancelled when it is to shut down.</summary>
    public CancellationToken Stopping => start.Stopping;

    /// <inheritdoc/>
    public override TimeProvider TimeProvider { get; }

    internal bool IsExplored { get; init; }

    /// <summary>Does the work as one step: a place where a search can make things go wrong.</summary>
    public Task StepAsync(string name, Func<Task> work) => steps.RunAsync(name, "", work);

    /// <inheritdoc cref="StepAsync(string, Func{Task})"/>
    public Task<T> StepAsync<T>(string name, Func<Task<T>> work) => steps.RunAsync(name, "", work);

    /// <inheritdoc cref="StepAsync(string, Func{Task})"/>
    public Task StepAsync(string name, Action work) => StepAsync(name, () =>
    {
        work();
        return Task.CompletedTask;
    });

    /// <inheritdoc cref="StepAsync(string, Func{Task})"/>
    public Task<T> StepAsync<T>(string name, Func<T> work) =>
        // Overloads for ValueTask would make every async lambda ambiguous.
        typeof(T) == typeof(ValueTask) || (typeof(T).IsGenericType && typeof(T).GetGenericTypeDefinition() == typeof(ValueTask<>))
            ? throw new ArgumentException("This step would end before its ValueTask. Write it as async () => await ...")
            : StepAsync(name, () => Task.FromResult(work()));

    /// <summary>Makes each call of a method of the interface a step, named such as "db.InsertAsync".</summary>
    public T Watch<T>(string name, T target) where T : class
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(name);
        ArgumentNullException.ThrowIfNull(target);
        return typeof(T).IsInterface
            ? WatchProxy.Create(steps, name, target)
            : throw new ArgumentException($"Watch needs an interface, as in Watch<IPayments>(\"payments\", payments), and {typeof(T).Name} is a class. StepAsync takes any code.");
    }

    /// <summary>Puts a line into the story of an explored run.</summary>
    public void Log(string text) => start.Log(text);

    /// <summary>Builds and runs a host as this worker. A WebJobs host gets this worker's client settings, and its fatal errors are the worker's crash.</summary>
    public Task RunHostAsync(IHostBuilder builder) => Hosting.RunAsync(HostSettings.Apply(builder, this, start.End).Build(), Stopping);

    /// <summary>Runs a host that is built already as this worker, and disposes of it.</summary>
    public Task RunHostAsync(IHost host) => WebJobs.IsIn(host.Services)
        ? throw new ArgumentException("A WebJobs host could end the test's process. Give RunHostAsync its builder, without calling Build.")
        : Hosting.RunAsync(host, Stopping);

    /// <summary>Runs a hosted service, such as a BackgroundService, as this worker.</summary>
    public Task RunServiceAsync(IHostedService service) => Hosting.RunAsync(service, Stopping);
}
