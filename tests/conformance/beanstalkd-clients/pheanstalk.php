<?php
// Takes a job through its life with Debian's pheanstalk.
require "Pheanstalk/autoload.php";

function expect($actual, $expected) {
    if ($actual != $expected) throw new Exception("Expected " . json_encode($expected) . ", not " . json_encode($actual));
}

$client = Pheanstalk\Pheanstalk::create(getenv("BEANSTALKD_HOST"), (int) getenv("BEANSTALKD_PORT"));
$bytes = "order \xff\x00\r\n42";
$client->useTube("mail")->put($bytes, 5, 0, 30);
$job = $client->watchOnly("mail")->reserveWithTimeout(1);
expect($job->getData() === $bytes, true);
$client->touch($job);
$client->release($job, 7, 100);
expect($client->reserveWithTimeout(0), null);
expect($client->kick(10), 1);
$client->bury($client->reserve());
$stats = $client->statsJob($job);
expect([$stats["tube"], $stats["state"], $stats["reserves"]], ["mail", "buried", 2]);
expect($client->statsTube("mail")["current-jobs-buried"], 1);
$client->delete($client->peekBuried());
expect($client->listTubes(), ["default", "mail"]);
echo "pheanstalk completed a job's life.\n";
