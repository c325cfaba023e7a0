// The AWS SDK's retries, without their waits and without the quota that ends them after many failures.

interface RetryToken {
  getRetryCount(): number;
  getRetryDelay(): number;
}

interface RetryStrategy {
  acquireInitialRetryToken(): Promise<RetryToken>;
  refreshRetryTokenForRetry(token: RetryToken, failure: { errorType: string }): Promise<RetryToken>;
  recordSuccess(): void;
}

/** The SDK calls it as a method of the client's resolved configuration. */
type StrategyProvider = (this: { maxAttempts(): Promise<number> }) => Promise<RetryStrategy>;

interface ExtensibleClient {
  retryStrategy(): StrategyProvider;
  setRetryStrategy(provider: StrategyProvider): void;
}

const DEFAULT_ATTEMPTS = 3;
const RETRYABLE = ["TRANSIENT", "THROTTLING"];
/** A configuration that goes to another process as JSON must arrive without empty objects where these functions were. */
const LEFT_OUT_OF_JSON = { toJSON: (): undefined => undefined };

function strategyOf(maxAttempts: number): RetryStrategy {
  const tokenAfter = (retries: number): Promise<RetryToken> =>
    Promise.resolve({ getRetryCount: () => retries, getRetryDelay: () => 0 });
  return {
    acquireInitialRetryToken: () => tokenAfter(0),
    refreshRetryTokenForRetry(token, { errorType }) {
      const attempts = token.getRetryCount() + 1;
      if (attempts < maxAttempts && RETRYABLE.includes(errorType)) return tokenAfter(attempts);
      return Promise.reject(new Error("No more attempts."));
    },
    recordSuccess() {},
  };
}

const retryStrategy = { ...strategyOf(DEFAULT_ATTEMPTS), ...LEFT_OUT_OF_JSON };

/** The SDK never tells a strategy of `maxAttempts`. Only an extension can bring the two together. */
function configure(client: ExtensibleClient): void {
  const provide = client.retryStrategy();
  client.setRetryStrategy(async function () {
    const chosen = await provide.call(this);
    return chosen === retryStrategy ? strategyOf(await this.maxAttempts()) : chosen;
  });
}

/** For a client's configuration. The user's own `maxAttempts` or `retryStrategy` still wins. */
export function quickRetries(): object {
  return { retryStrategy, extensions: Object.assign([{ configure }], LEFT_OUT_OF_JSON) };
}
