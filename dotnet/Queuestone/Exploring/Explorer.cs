using System.Text.Json.Nodes;
using Queuestone.Http;

namespace Queuestone;

/// <summary>Plays a scenario for each run of a search. The search itself is the server's.</summary>
internal sealed class Explorer(Api server, Api search, Func<Emulator, CancellationToken, Task> scenario, CancellationToken ending)
{
    private const int MaxErrorLength = 10_000;
    private readonly Dictionary<int, Exception> errors = [];
    private Task<CutShort> watch = search.GetAsync<CutShort>("/watch", ending);

    public static async Task<Exploration> ExploreAsync(Func<Emulator, CancellationToken, Task> scenario, string name, ExploreOptions? options, CancellationToken cancellationToken)
    {
        var server = await SharedServer.FindAsync(options?.Server, cancellationToken);
        var created = await server.PostAsync<Created>("/explorations", cancellationToken, options, new { client = "dotnet", name });
        using var ending = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
        try
        {
            return await new Explorer(server, server.Under("/explorations" + Api.Segment(created.Id)), scenario, ending.Token).ResultAsync();
        }
        finally
        {
            // Hanging up the watch deletes a search that is still under way.
            await ending.CancelAsync();
        }
    }

    private async Task<Exploration> ResultAsync()
    {
        var next = await search.PostAsync<Next>("/next", ending);
        while (next.Run is { } run) next = await PlayAsync(run);
        if (next.Failure is not { } failure) return next.Result!;
        throw new ExploreException(failure.Message, failure.Kind, failure.Faults, failure.Replay, failure.Runs, errors.GetValueOrDefault(failure.Run));
    }

    private async Task<Next> PlayAsync(Run run)
    {
        var emulator = new Emulator(server, run.Sandbox, isExplored: true);
        var over = new CancellationTokenSource();
        try
        {
            if (await ErrorOfAsync(Begin(emulator, over.Token), run.Number) is not { } error)
                return await search.PostAsync<Next>("/next", ending);
            errors[run.Number] = error;
            var outcome = new { error = Wording.Describe(error, MaxErrorLength), errorCode = (error as QueuestoneException)?.Code };
            return await search.PostAsync<Next>("/next", ending, outcome);
        }
        finally
        {
            // Only now, so that what they do as they stop is no part of the run.
            emulator.Release();
            _ = over.CancelAsync();
        }
    }

    private Task Begin(Emulator emulator, CancellationToken over)
    {
        // NUnit fails the current test at a failed assertion, even one of a run that the search then sets aside.
        using var outsideTest = ExecutionContext.SuppressFlow();
        return Task.Run(async () =>
        {
            await scenario(emulator, over);
            emulator.ThrowIfTimerFailed();
        });
    }

    /// <summary>It is null if the scenario passed, or the server has ended the run and needs no outcome.</summary>
    private async Task<Exception?> ErrorOfAsync(Task playing, int number)
    {
        while (await Task.WhenAny(playing, watch) == watch)
        {
            var after = (await watch).Run ?? throw new QueuestoneException("NotFound", "The exploration has been deleted.");
            watch = search.GetAsync<CutShort>("/watch", ending, new { after });
            if (after == number) return null;
        }
        try
        {
            await playing;
            return null;
        }
        catch (Exception error)
        {
            return error;
        }
    }

    private sealed record Next(Run? Run, Exploration? Result, Failure? Failure);

    private sealed record Run(int Number, JsonNode Sandbox);

    private sealed record Failure(string Kind, string Message, IReadOnlyList<PlannedFault> Faults, string Replay, int Runs, int Run);

    private sealed record CutShort(int? Run);
}
