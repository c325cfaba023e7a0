# Takes a job through its life with Debian's beaneater.
require "beaneater"

def expect(actual, expected)
  raise "Expected #{expected.inspect}, not #{actual.inspect}" unless actual == expected
end

client = Beaneater.new("#{ENV.fetch("BEANSTALKD_HOST")}:#{ENV.fetch("BEANSTALKD_PORT")}")
tube = client.tubes["007"]
tube.put("order 42", pri: 5, ttr: 30)
tube.reserve(1).release(delay: 0)
job = tube.reserve(1)
job.bury
expect([job.body, job.stats.tube, job.stats.state, job.stats.releases], ["order 42", "007", "buried", 1])
tube.kick(1)
tube.reserve(1).delete
expect([tube.stats.total_jobs, client.stats.current_jobs_ready], [1, 0])
puts "beaneater completed a job's life."
