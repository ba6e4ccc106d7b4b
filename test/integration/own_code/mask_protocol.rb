# frozen_string_literal: true

require 'openc3/interfaces/protocols/protocol'
require 'mischief'

# Flips the bits of every byte but the first, which is the packet's size.
class MaskProtocol < OpenC3::Protocol
  def initialize(mask, allow_empty_data = nil)
    super(allow_empty_data)
    @mask = Integer(mask)
  end

  def masked(data) = data[0] + data.bytes.drop(1).map { |byte| byte ^ @mask }.pack('C*')

  def read_data(data, extra = nil)
    return super if data.empty?

    packet = masked(data)
    Mischief.play(packet.getbyte(5))
    packet.getbyte(5) == 110 ? :STOP : [packet, extra]
  end

  def read_packet(packet)
    packet.stored = true if packet.buffer.getbyte(5) == 111
    packet.extra = { 'mask' => @mask } if packet.stored
    packet.buffer.getbyte(5) == 112 ? :DISCONNECT : packet
  end

  def write_packet(packet)
    number = packet.packet_name == 'PING' ? packet.read('N') : 0
    Mischief.play(number)
    packet.write('N', 7) if number == 111
    number == 110 ? :STOP : packet
  end

  def write_data(data, extra = nil) = [masked(data), extra]
end
