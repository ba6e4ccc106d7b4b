# frozen_string_literal: true

require 'openc3/conversions/conversion'
require 'mischief'

# The sum so far, which the interpreter cannot keep.
class TotalConversion < OpenC3::Conversion
  def initialize(item = nil)
    super()
    @item = item
    @total = 0
  end

  def call(value, packet, _buffer)
    value = packet.read(@item, :RAW) if @item
    Mischief.play(value)
    @total += value
  end
end
