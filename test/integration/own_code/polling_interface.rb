# frozen_string_literal: true

require 'openc3/interfaces/tcpip_client_interface'

# Follows each HEAT with a PING of its own, and answers the packet numbered 120 with bytes that are no command.
class PollingInterface < OpenC3::TcpipClientInterface
  def initialize(port)
    super('127.0.0.1', port, port, 10, nil, 'LENGTH', 0, 8, 0, 1, 'BIG_ENDIAN', 0, nil, nil, true)
  end

  def write(packet)
    super
    ping = System.commands.build_cmd('LAB', 'PING', { 'N' => @options['POLL'].first.to_i })
    write(ping) if packet.packet_name == 'HEAT'
  end

  def read = super.tap { |packet| write_interface('ack') if packet&.buffer&.getbyte(5) == 120 }
end
