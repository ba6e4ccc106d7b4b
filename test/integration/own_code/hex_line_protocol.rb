# frozen_string_literal: true

require 'openc3/interfaces/protocols/terminated_protocol'

# Packets as lines of hexadecimal.
class HexLineProtocol < OpenC3::TerminatedProtocol
  def initialize = super('0x0A', '0x0A')

  def read_data(data, extra = nil)
    line, extra = super
    line.is_a?(Symbol) ? line : [[line].pack('H*'), extra]
  end

  def write_data(data, extra = nil) = super(data.unpack1('H*'), extra)
end
