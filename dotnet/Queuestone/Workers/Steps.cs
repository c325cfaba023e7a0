using Queuestone.Http;

namespace Queuestone;

/// <summary>A search made a step throw.</summary>
public sealed class StepException(string message) : Exception(message);

/// <summary>Asks the server for each step's turn, and tells it how the step ended.</summary>
internal sealed class Steps(WorkerStart start)
{
    public Task<T> RunAsync<T>(string name, string detail, Func<Task<T>> work) => RunAsync(name, detail, work, blocks: false);

    public Task RunAsync(string name, string detail, Func<Task> work) => RunAsync<object?>(name, detail, async () =>
    {
        await work();
        return null;
    });

    /// <summary>All on the caller's thread, which may hold a lock.</summary>
    public T Run<T>(string name, string detail, Func<T> work) =>
        RunAsync(name, detail, () => Task.FromResult(work()), blocks: true).GetAwaiter().GetResult();

    /// <summary>The work runs in its caller's context, as it would without us.</summary>
    private async Task<T> RunAsync<T>(string name, string detail, Func<Task<T>> work, bool blocks)
    {
        Task<TAnswer> Wait<TAnswer>(Task<TAnswer> call) => blocks ? Task.FromResult(call.GetAwaiter().GetResult()) : call;

        var permit = await Wait(BeginAsync(name, detail));
        T result = default!;
        try
        {
            if (permit.Action != "fail") result = await work();
        }
        catch (Exception error)
        {
            await Wait(EndAsync(permit, new { error = Wording.Describe(error) }));
            throw;
        }
        await Wait(EndAsync(permit, new { result = result is null ? null : Wording.DescribeValues([result]) }));
        return permit.Action == "run" ? result : throw new StepException(permit.Message!);
    }

    private async Task<Permit> BeginAsync(string name, string detail)
    {
        var permit = await AskAsync<Permit>($"/workers{Api.Segment(start.Id)}/steps", new { name, detail }).ConfigureAwait(false);
        return permit.Action == "halt" ? await HaltAsync<Permit>().ConfigureAwait(false) : permit;
    }

    private Task<Nothing> EndAsync(Permit permit, object outcome) => AskAsync<Nothing>("/steps" + Api.Segment(permit.Step), outcome);

    private async Task<T> AskAsync<T>(string path, object fields)
    {
        try
        {
            var answer = await start.Api.PostAsync<T>(path, start.Over, fields).ConfigureAwait(false);
            if (!start.IsDead) return answer;
        }
        catch (QueuestoneException error) when (error.IsGone)
        {
        }
        return await HaltAsync<T>().ConfigureAwait(false);
    }

    /// <summary>A dead worker goes no further, not even into a catch block, for as long as the test can see it.</summary>
    private Task<T> HaltAsync<T>() => new TaskCompletionSource<T>().Task.WaitAsync(start.Over);

    private sealed record Permit(string Step, string Action, string? Message);
}
