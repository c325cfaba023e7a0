import { UsageError } from "../util/errors";

/** The advice is kept apart from the message, in which a line break is a user's text and is printed escaped. */
export class AdvisedError extends UsageError {
  constructor(
    message: string,
    readonly advice: string[],
  ) {
    super(message);
  }
}

export function unknownCommand(word: string, ...group: string[]): AdvisedError {
  const help = ["queuestone", ...group, "--help"].join(" ");
  return new AdvisedError(`unknown command '${word}'`, [`\`${help}\` lists the commands.`]);
}
