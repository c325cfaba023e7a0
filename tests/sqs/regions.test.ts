import { temporaryFolder } from "../support/emulator";
import { bodies, redriveTo, sqsClient, startSqs } from "../support/sqs";

const europeanArn = (name: string) => `arn:aws:sqs:eu-west-1:000000000000:${name}`;

async function startRegions(options = {}) {
  const america = await startSqs(options);
  const inRegion = (region: string) => sqsClient({ ...america.emulator.sqs.clientConfig, region });
  return { ...america, america, europe: inRegion("eu-west-1"), inRegion };
}

test("each region has its own queue of a name, across a restart too", async () => {
  const location = temporaryFolder();
  const first = await startRegions({ location });
  await first.america.create("jobs");
  await first.europe.create("jobs");
  await first.america.send("jobs", "a");
  await first.emulator.stop();
  const { america, europe } = await startRegions({ location });
  expect(await europe.receive("jobs")).toEqual([]);
  await europe.sqs.deleteQueue({ QueueUrl: europe.url("jobs") });
  expect((await europe.sqs.listQueues({})).QueueUrls).toBeUndefined();
  expect(bodies(await america.receive("jobs"))).toEqual(["a"]);
});

test("a queue from a seed or the controls answers in every region, under that region's ARN", async () => {
  const { emulator, europe, inRegion } = await startRegions({ seed: { sqs: { queues: { seeded: {} } } } });
  await emulator.sqs.queue("made").create();
  for (const name of ["seeded", "made"]) {
    expect((await europe.attributes(name)).QueueArn).toBe(europeanArn(name));
    expect((await inRegion("cn-north-1").attributes(name)).QueueArn).toMatch(/^arn:aws-cn:sqs:cn-north-1:/);
  }
});

test.each([
  ["/000000000000/jobs", "exists in us-east-1"],
  ["/queue/jobs", '"queue" where the account id goes'],
  ["/123456789012/jobs", '"123456789012" where the account id goes'],
])("the log says why Europe has no %s", async (path, reason) => {
  const { emulator, america, europe, log } = await startRegions();
  await america.create("jobs");
  await expect(europe.sqs.receiveMessage({ QueueUrl: emulator.sqs.url + path })).rejects.toMatchObject({
    name: "QueueDoesNotExist",
  });
  expect(log.at(-1)).toContain(reason);
});

test("dead letters and move tasks stay in their region", async () => {
  const { emulator, america, europe } = await startRegions();
  for (const name of ["dead", "jobs"]) await america.create(name);
  await europe.create("dead");
  await expect(europe.create("jobs", { RedrivePolicy: redriveTo("dead") })).rejects.toThrow("same region");
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: europeanArn("dead"), maxReceiveCount: 1 });
  await europe.create("jobs", { RedrivePolicy, VisibilityTimeout: "0" });
  await europe.send("jobs", "a");
  await europe.receive("jobs");
  await europe.receive("jobs");
  expect(await america.receive("dead")).toEqual([]);
  const task = { SourceArn: europeanArn("dead") };
  await expect(america.sqs.startMessageMoveTask(task)).rejects.toMatchObject({
    name: "ResourceNotFoundException",
  });
  await europe.sqs.startMessageMoveTask(task);
  await emulator.clock.advance("1s");
  expect([await america.receive("jobs"), bodies(await europe.receive("jobs"))]).toEqual([[], ["a"]]);
});
