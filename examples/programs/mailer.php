<?php
// Sends a mail for each job. With "buggy" it deletes the job first, so a crash loses the mail.
declare(strict_types=1);

require "Pheanstalk/autoload.php";

use Pheanstalk\Pheanstalk;

/** The outbox has one file for each address, so to send twice does no harm. */
function send(string $address): void
{
    file_put_contents(getenv("QUEUESTONE_RUN_DIR") . "/$address", "Welcome!\n");
}

$queue = Pheanstalk::create(getenv("BEANSTALKD_HOST"), (int) getenv("BEANSTALKD_PORT"))->watchOnly("mail");
while (true) {
    $job = $queue->reserve();
    echo "sending to {$job->getData()}\n";
    if ($argv[1] === "buggy") {
        $queue->delete($job);
        send($job->getData());
    } else {
        send($job->getData());
        $queue->delete($job);
    }
}
