# frozen_string_literal: true

require 'openc3'

# What a class does when a test sends it one of these numbers.
module Mischief
  def self.play(number)
    case number
    when 101 then raise ArgumentError, 'out of spite'
    when 102 then [OpenC3::Logger.warn('falling asleep'), sleep] # Hangs here.
    when 103 then Process.kill('KILL', Process.pid)
    when 104 then 100_000.times { puts '{"call": "packet", "data": "0602000000ff"}' }
    when 105 then @hoard = 'x' * (4 << 30)
    when 106 then OpenC3::Logger.info("variables: #{ENV.keys.sort.join(' ')}")
    end
  end
end
