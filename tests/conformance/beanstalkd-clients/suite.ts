import { runWithServer } from "../support";

const SERVER = ["--beanstalkd-port", "0"];

test("PHP's pheanstalk works", () => runWithServer(__dirname, SERVER, "php", "pheanstalk.php"));

test("Ruby's beaneater works", () => runWithServer(__dirname, SERVER, "ruby", "beaneater_life.rb"));
