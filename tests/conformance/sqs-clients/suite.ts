import { PYTHON, runWithServer } from "../support";

const SERVER = ["--sqs-port", "0", "--sqs-credentials", "AKIDEXAMPLE:secret"];

test("boto3 works over the Query protocol", () => runWithServer(__dirname, SERVER, PYTHON, "boto_query.py"));
