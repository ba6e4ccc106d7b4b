# frozen_string_literal: true

require 'openc3/interfaces/protocols/protocol'

# Writes a command's first byte by itself. The last says what it does next.
class PiecewiseProtocol < OpenC3::Protocol
  def read_packet(packet)
    return packet unless packet.buffer.bytes.last == 9

    Logger.info("the key is #{System.secrets.get('KEY', scope: @interface.scope)}")
    Logger.info("it was #{System.telemetry.packet('LAB', 'HK').read('TEMP')} C")
    cmd('LAB PING with N 9')
    packet
  end

  def write_data(data)
    @interface.write_interface(data[0])
    case data.bytes.last
    when 1 then return :STOP.tap { @interface.write_raw(data[1..]) }
    when 2 then raise 'halfway'
    when 4 then sleep(0.01) until File.exist?('go')
    end
    data[1..]
  end

  def post_write_interface(packet, data)
    data.bytes.last == 3 ? raise('no response') : [packet, data]
  end
end
