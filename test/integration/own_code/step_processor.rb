# frozen_string_literal: true

require 'openc3/processors/processor'

# How much an item has changed.
class StepProcessor < OpenC3::Processor
  def initialize(item)
    super(:RAW)
    @item = item
  end

  def call(packet, buffer)
    value = packet.read(@item, @value_type, buffer)
    raise 'unlucky' if value == 13

    @results[:STEP] = value - (@last || value)
    @last = value
  end
end
