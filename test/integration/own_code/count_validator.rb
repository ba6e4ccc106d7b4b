# frozen_string_literal: true

require 'openc3/packets/command_validator'
require 'mischief'

# Wants the lab cool before a PING, and its count higher afterwards.
class CountValidator < OpenC3::CommandValidator
  def pre_check(command)
    Mischief.play(command.read('N'))
    @count = tlm('LAB NUMBERED N')
    [tlm('LAB', 'HK', 'TEMP') < 40, 'it is too hot']
  end

  def post_check(command)
    return [false, 'never works'] if command.read('N') == 2
    return [nil, 'cannot tell'] if command.read('N') == 3

    wait_check("LAB NUMBERED N #{command.read('N') == 4 ? '>=' : '>'} #{@count}", command.read('N') == 4 ? 0.1 : 50)
    [true, "rose from #{@count}"]
  end
end
