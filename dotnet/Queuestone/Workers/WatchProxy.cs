using System.Reflection;

namespace Queuestone;

/// <summary>Makes each call of an interface's methods a step. DispatchProxy derives from it, so it cannot be sealed.</summary>
internal class WatchProxy : DispatchProxy
{
    private Steps steps = null!;
    private string name = null!;
    private object target = null!;

    public static T Create<T>(Steps steps, string name, T target) where T : class
    {
        var watched = Create<T, WatchProxy>();
        var proxy = (WatchProxy)(object)watched;
        (proxy.steps, proxy.name, proxy.target) = (steps, name, target);
        return watched;
    }

    protected override object? Invoke(MethodInfo? method, object?[]? args)
    {
        object? Call() => method!.Invoke(target, BindingFlags.DoNotWrapExceptions, null, args, null);
        // Properties and events are no effects, and a host disposes of its services even when it is dead.
        if (method!.IsSpecialName || method.DeclaringType == typeof(IDisposable) || method.DeclaringType == typeof(IAsyncDisposable))
            return Call();

        var (step, detail) = ($"{name}.{method.Name}", Wording.DescribeValues(args ?? []));
        var type = method.ReturnType;
        if (type == typeof(Task)) return steps.RunAsync(step, detail, () => (Task)Call()!);
        if (type == typeof(ValueTask)) return new ValueTask(steps.RunAsync(step, detail, () => ((ValueTask)Call()!).AsTask()));
        var definition = type.IsGenericType ? type.GetGenericTypeDefinition() : null;
        if (definition != typeof(Task<>) && definition != typeof(ValueTask<>)) return steps.Run(step, detail, Call);
        return typeof(WatchProxy).GetMethod(nameof(RunWithResult), BindingFlags.Instance | BindingFlags.NonPublic)!
            .MakeGenericMethod(type.GenericTypeArguments)
            .Invoke(this, [step, detail, (Func<object?>)Call, type.IsValueType]);
    }

    private object RunWithResult<T>(string step, string detail, Func<object?> call, bool isValueTask) => isValueTask
        ? new ValueTask<T>(steps.RunAsync(step, detail, () => ((ValueTask<T>)call()!).AsTask()))
        : steps.RunAsync(step, detail, () => (Task<T>)call()!);
}
